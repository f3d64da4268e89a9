#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "collector/base/address.h"
#include "collector/unwinding/registers.h"

namespace prof::unwinding {

// A copy of some of a process's memory.
struct MemorySpan {
  RuntimeAddress start;
  std::span<const std::byte> bytes;

  uint64_t end() const { return start.value + bytes.size(); }
  bool holds(uint64_t address, uint64_t size = 1) const {
    const uint64_t offset = address - start.value;
    return offset < bytes.size() && bytes.size() - offset >= size;
  }
};

// A thread at one instant.
struct Snapshot {
  Registers registers;  // the stack pointer and program counter at least
  // The valid part of the thread's own stack, red zone included. It may be empty.
  MemorySpan stack;
  // Pieces of coroutines', signal and scratch stacks.
  std::vector<MemorySpan> foreign_stacks;
  // Where the thread's own stack ends; 0 if unknown. It tells a cut copy from a wrong address.
  RuntimeAddress stack_top;
  // No byte of `stack` at or above this address differs from the snapshot that was last unwound into the
  // same CallStack. The default promises nothing.
  RuntimeAddress unchanged_from{UINT64_MAX};

  // From here up, `stack` may be out of date. `read_outer` gives those of its words that are known.
  RuntimeAddress exact_until{UINT64_MAX};
  std::function<bool(uint64_t address, uint64_t& word)> read_outer;

  // For a thread that stands still: any word that was not copied.
  std::function<bool(uint64_t address, uint64_t& word)> read_elsewhere;

  bool holds_exactly(uint64_t address, uint64_t size) const {
    return stack.holds(address, size) && address + size <= exact_until.value;
  }

  // Null if no copy holds the bytes.
  const MemorySpan* span_of(uint64_t address, uint64_t size = 1) const {
    if (stack.holds(address, size)) return &stack;
    for (const MemorySpan& span : foreign_stacks) {
      if (span.holds(address, size)) return &span;
    }
    return nullptr;
  }

  bool is_one_stack(uint64_t first, uint64_t second) const { return span_of(first) == span_of(second); }

  bool read(uint64_t address, uint64_t& word) const {
    const MemorySpan* span = span_of(address, sizeof word);
    if (span == nullptr) return false;
    if (span == &stack && !holds_exactly(address, sizeof word)) return read_outer(address, word);
    std::memcpy(&word, span->bytes.data() + (address - span->start.value), sizeof word);
    return true;
  }
};

// No code lies in the first page, in the stack, or outside the user's half of the address space.
inline bool may_be_code(const Snapshot& snapshot, uint64_t address) {
  return address >= shared::kMinPageBytes && address < uint64_t{1} << 56 && !snapshot.stack.holds(address);
}

}  // namespace prof::unwinding
