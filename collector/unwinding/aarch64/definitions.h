// The part of unwinding/cpu.h that has to be inline.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>

namespace prof::unwinding {

// x0 to x30 have their own numbers.
enum Register : uint8_t {
  kResultRegister = 0,
  kBaseRegister = 19,  // the other one from which frames are commonly found
  kFramePointer = 29,
  kLinkRegister = 30,
  kStackPointer = 31,
  kProgramCounter = 32,
  kRegisterCount,
};

using RegisterMask = uint64_t;

inline constexpr bool kHasLinkRegister = true;
inline constexpr std::array<uint8_t, 11> kCalleeSaved{kFramePointer, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
using SavedMask = uint16_t;
using ReturnOffset = int32_t;  // gcc and Go keep it at the bottom of a frame of any size

inline constexpr int kRedZoneBytes = 0;
inline constexpr uint64_t kInstructionAlignment = 4;
inline constexpr uint64_t kFrameRecordAlignment = 8;

inline constexpr uint64_t kSignalContextOffset = 312;
inline constexpr auto kSignalContextIndex = [] {
  std::array<uint8_t, kRegisterCount> index{};
  std::iota(index.begin(), index.end(), 0);
  return index;
}();

// Pointer authentication keeps a signature in the bits that addresses do not use. Which those are depends on
// the kernel, so the CPU is asked: xpaclri clears them, and does nothing on a CPU that cannot sign.
inline const uint64_t kAddressBits = [] {
  uint64_t bits = (uint64_t{1} << 55) - 1;
  asm("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(bits) : : "x30");
  return bits;
}();

inline uint64_t without_signature(uint64_t pointer) { return pointer & kAddressBits; }

}  // namespace prof::unwinding
