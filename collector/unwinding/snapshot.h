#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>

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
  // A copy from the stack pointer up, when that lies on a coroutine's, signal or scratch stack.
  MemorySpan foreign_stack;
  // Where the thread's own stack ends; 0 if unknown. It tells a cut copy from a wrong address.
  RuntimeAddress stack_top;
  // No byte of `stack` at or above this address differs from the snapshot that was last unwound into the
  // same CallStack. The default promises nothing.
  RuntimeAddress unchanged_from{UINT64_MAX};

  // From here up, `stack` may be out of date. `read_outer` gives those of its words that are known.
  RuntimeAddress exact_until{UINT64_MAX};
  std::function<bool(uint64_t address, uint64_t& word)> read_outer;

  bool holds_exactly(uint64_t address, uint64_t size) const {
    return stack.holds(address, size) && address + size <= exact_until.value;
  }

  bool read(uint64_t address, uint64_t& word) const {
    if (stack.holds(address, sizeof word) && !holds_exactly(address, sizeof word))
      return read_outer(address, word);
    const MemorySpan& span = stack.holds(address, sizeof word) ? stack : foreign_stack;
    if (!span.holds(address, sizeof word)) return false;
    std::memcpy(&word, span.bytes.data() + (address - span.start.value), sizeof word);
    return true;
  }
};

}  // namespace prof::unwinding
