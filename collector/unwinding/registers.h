#pragma once

#include <array>
#include <cstdint>

#include "collector/unwinding/cpu.h"
#include "preload/shared/cpu.h"

namespace prof::unwinding {

static_assert(kRegisterCount == shared::kRegisterCount && kCalleeSaved[0] == kFramePointer);

constexpr RegisterMask mask_of(unsigned number) { return RegisterMask{1} << number; }

inline constexpr RegisterMask kKnownAfterCall = [] {
  RegisterMask mask = mask_of(kStackPointer) | mask_of(kProgramCounter);
  for (const unsigned number : kCalleeSaved) mask |= mask_of(number);
  return mask;
}();

struct Registers {
  std::array<uint64_t, kRegisterCount> values{};
  RegisterMask known = 0;

  bool has(unsigned number) const { return number < kRegisterCount && (known >> number & 1) != 0; }
  void set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= mask_of(number);
  }
  void forget(unsigned number) { known &= ~mask_of(number); }
  uint64_t sp() const { return values[kStackPointer]; }
  uint64_t pc() const { return values[kProgramCounter]; }

  // All that /proc tells of a waiting thread.
  static Registers from_sp_and_pc(uint64_t sp, uint64_t pc) {
    Registers registers;
    registers.set(kStackPointer, sp);
    registers.set(kProgramCounter, pc);
    return registers;
  }

  // From the general registers of a signal context.
  template <class Word>
  static Registers from_signal_context(const Word* words) {
    Registers registers;
    for (unsigned number = 0; number < kRegisterCount; ++number) {
      registers.set(number, static_cast<uint64_t>(words[kSignalContextIndex[number]]));
    }
    return registers;
  }
};

}  // namespace prof::unwinding
