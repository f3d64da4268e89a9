// The part of unwinding/cpu.h that has to be inline.
#pragma once

#include <array>
#include <cstdint>

namespace prof::unwinding {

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
  kLinkRegister = kRegisterCount,  // there is none
};

using RegisterMask = uint32_t;

inline constexpr bool kHasLinkRegister = false;
inline constexpr std::array<Register, 6> kCalleeSaved{kRbp, kRbx, kR12, kR13, kR14, kR15};
using SavedMask = uint8_t;
using ReturnOffset = int16_t;

inline constexpr int kRedZoneBytes = 128;
inline constexpr uint64_t kInstructionAlignment = 1;
inline constexpr uint64_t kFrameRecordAlignment = 16;

inline constexpr uint64_t kSignalContextOffset = 40;
inline constexpr std::array<uint8_t, kRegisterCount> kSignalContextIndex{13, 12, 14, 11, 9, 8, 10, 15, 0,
                                                                         1,  2,  3,  4,  5, 6, 7,  16};

inline uint64_t without_signature(uint64_t pointer) { return pointer; }

}  // namespace prof::unwinding
