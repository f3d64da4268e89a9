#pragma once

#include <cstdint>
#include <optional>

#include "collector/unwinding/snapshot.h"

namespace prof::unwinding {

// The registers of one frame, on the way through a snapshot. It notes when a step depends on something that
// a WalkCheckpoint and the stack above it do not determine.
struct FrameState {
  const Snapshot* snapshot = nullptr;
  Registers registers;
  bool interrupted = true;         // the pc is that of the next instruction to run, not a return address
  bool self_contained = true;      // cleared by get() and read()
  bool from_frame_record = false;  // the last step was, so the frame may begin above the stack pointer
  bool is_guessed = false;         // a step was made that only the walk's further success bears out
  std::optional<unsigned> lacked_register;  // the last that get() failed to give
  uint64_t lacked_address = 0;              // the same for read()

  bool get(unsigned number, uint64_t& value) {
    constexpr RegisterMask kInCheckpoint =
        mask_of(kStackPointer) | mask_of(kProgramCounter) | mask_of(kFramePointer) | mask_of(kBaseRegister);
    if (number >= kRegisterCount || (kInCheckpoint >> number & 1) == 0) self_contained = false;
    if (!registers.has(number)) {
      lacked_register = number;
      return false;
    }
    value = registers.values[number];
    return true;
  }

  bool read(uint64_t address, uint64_t& word) {
    if (address < registers.sp() || !snapshot->stack.holds(address, sizeof word)) self_contained = false;
    if (snapshot->read(address, word) ||
        (snapshot->read_elsewhere && snapshot->read_elsewhere(address, word)))
      return true;
    lacked_address = address;
    return false;
  }
};

}  // namespace prof::unwinding
