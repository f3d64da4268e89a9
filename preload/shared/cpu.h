// What the library and the collector must agree on about the CPU that both are built for.
#pragma once

#include <elf.h>

#include <cstdint>

namespace prof::shared {

// No protection is finer than this, so memory that is probed in such steps is probed whole.
inline constexpr uint64_t kMinPageBytes = 4096;

// Registers are in DWARF's order, and the program counter is the last. A mapping whose offset is a multiple
// of kMaxPageBytes suits every kernel.
#if defined(__x86_64__)
inline constexpr uint16_t kElfMachine = EM_X86_64;
inline constexpr int kRegisterCount = 17;
inline constexpr int kFramePointerRegister = 6;
inline constexpr int kStackPointerRegister = 7;
inline constexpr uint64_t kCalleeSavedRegisters = 0xf048;
inline constexpr uint64_t kMaxPageBytes = 4 << 10;
#elif defined(__aarch64__)
inline constexpr uint16_t kElfMachine = EM_AARCH64;
inline constexpr int kRegisterCount = 33;
inline constexpr int kFramePointerRegister = 29;
inline constexpr int kStackPointerRegister = 31;
inline constexpr uint64_t kCalleeSavedRegisters = 0x3ff80000;
inline constexpr uint64_t kMaxPageBytes = 64 << 10;
#endif

}  // namespace prof::shared
