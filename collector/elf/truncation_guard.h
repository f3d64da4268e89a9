#pragma once

namespace prof::elf {

// Reading a mapped file past its end raises SIGBUS, and any file may be cut short while it is mapped.
// While a guard lives, such a read on its thread sees zeros instead. Guards do not nest.
class TruncationGuard {
 public:
  TruncationGuard();
  TruncationGuard(const TruncationGuard&) = delete;
  TruncationGuard& operator=(const TruncationGuard&) = delete;
  ~TruncationGuard();

  // Whether a read has seen such zeros, so that what was learned under this guard cannot be trusted.
  bool tripped() const { return tripped_; }

 private:
  volatile bool tripped_ = false;
};

}  // namespace prof::elf
