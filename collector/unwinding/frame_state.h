#pragma once

#include <cstdint>

#include "collector/unwinding/snapshot.h"

namespace prof::unwinding {

// The registers of one frame, on the way through a snapshot. It notes when a step depends on something that
// a WalkCheckpoint and the stack above it do not determine.
struct FrameState {
  const Snapshot* snapshot = nullptr;
  Registers registers;
  bool interrupted = true;     // the pc is that of the next instruction to run, not a return address
  bool self_contained = true;  // cleared by get() and read()
  bool lacked_register = false;

  bool get(unsigned number, uint64_t& value) {
    constexpr RegisterMask kInCheckpoint =
        mask_of(kStackPointer) | mask_of(kProgramCounter) | mask_of(kFramePointer) | mask_of(kBaseRegister);
    if (number >= kRegisterCount || (kInCheckpoint >> number & 1) == 0) self_contained = false;
    if (!registers.has(number)) {
      lacked_register = true;
      return false;
    }
    value = registers.values[number];
    return true;
  }

  bool read(uint64_t address, uint64_t& word) {
    if (address < registers.sp() || !snapshot->stack.holds(address, sizeof word)) self_contained = false;
    return snapshot->read(address, word);
  }
};

}  // namespace prof::unwinding
