#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

namespace prof::symbols {

// A piece of generated code, as its runtime described it.
struct JitSymbol {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string name;
  int64_t since_ns = 0;  // on CLOCK_MONOTONIC
  bool timed = false;    // if not, since_ns is only the last time at which it had not been described
  size_t order = 0;      // set by JitCode
};

// The symbols from a process's perf map and jitdump. Nothing is ever unloaded, only covered by newer code.
class JitCode {
 public:
  static constexpr size_t kMaxSymbols = 2'000'000;  // about 400 MB
  static constexpr size_t kMaxNameSize = 1024;

  // Ignores a symbol that is empty, wraps around, or is past the limit, and shortens a long name.
  void add(JitSymbol symbol);

  // The newest symbol at the address that is not newer than the time. Failing that, the oldest untimed one,
  // since a map may be written long after the code ran. Null if there is none.
  const JitSymbol* find(uint64_t address, int64_t time_ns) const;

  // In the order added.
  size_t size() const { return entries_.size(); }
  const JitSymbol& operator[](size_t index) const { return entries_[index].symbol; }

 private:
  struct Entry {
    JitSymbol symbol;
    const Entry* older = nullptr;  // in the same bucket
  };

  // A symbol of at most 2^n bytes is filed under the block of 2^n bytes where it starts, so that each size
  // class has only two buckets to search.
  std::deque<Entry> entries_;
  std::unordered_map<uint64_t, const Entry*> buckets_;
  uint64_t size_classes_ = 0;  // bit n is set if the class 2^n is in use
};

}  // namespace prof::symbols
