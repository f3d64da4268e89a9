#pragma once

#include <array>
#include <cstdint>

namespace prof::unwinding {

// DWARF's numbering.
enum Register : uint8_t {
  kRax,
  kRdx,
  kRcx,
  kRbx,
  kRsi,
  kRdi,
  kRbp,
  kRsp,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15,
  kRip,
  kRegisterCount,
  kStackPointer = kRsp,
  kFramePointer = kRbp,
  kProgramCounter = kRip,
  kBaseRegister = kRbx,  // the other one from which frames are commonly found
  kResultRegister = kRax,
};

inline constexpr uint16_t kElfMachine = 62;  // EM_X86_64

// The registers that a call preserves, beside the stack pointer.
inline constexpr std::array<Register, 6> kCalleeSaved{kRbp, kRbx, kR12, kR13, kR14, kR15};
inline constexpr uint32_t kKnownAfterCall =
    1U << kRbp | 1U << kRbx | 1U << kR12 | 1U << kR13 | 1U << kR14 | 1U << kR15 | 1U << kRsp | 1U << kRip;

struct Registers {
  std::array<uint64_t, kRegisterCount> values{};
  uint32_t known = 0;  // one bit a register

  bool has(unsigned number) const { return number < kRegisterCount && (known >> number & 1) != 0; }
  void set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= 1U << number;
  }
  void forget(unsigned number) { known &= ~(1U << number); }
  uint64_t sp() const { return values[kStackPointer]; }
  uint64_t pc() const { return values[kProgramCounter]; }

  // All that /proc tells of a waiting thread.
  static Registers from_sp_and_pc(uint64_t sp, uint64_t pc) {
    Registers registers;
    registers.set(kStackPointer, sp);
    registers.set(kProgramCounter, pc);
    return registers;
  }

  // From the first 17 words of a signal context's `gregs`.
  template <class Word>
  static Registers from_signal_context(const Word* gregs) {
    constexpr std::array<uint8_t, kRegisterCount> kIndex{13, 12, 14, 11, 9, 8, 10, 15, 0,
                                                         1,  2,  3,  4,  5, 6, 7,  16};
    Registers registers;
    for (unsigned number = 0; number < kRegisterCount; ++number) {
      registers.set(number, static_cast<uint64_t>(gregs[kIndex[number]]));
    }
    return registers;
  }
};

}  // namespace prof::unwinding
