// The part of handler/machine.h that has to be inline.
#pragma once

#include <arm_neon.h>

#include <cstdint>

#define PROF_SIGNAL_ENTRY
#ifdef __clang__
#define PROF_ENTRY_STACK_POINTER() __builtin_sponentry()
#else
#define PROF_ENTRY_STACK_POINTER() __builtin_dwarf_cfa()
#endif

// The symbol version of a function from before glibc 2.17, the first release for this CPU.
#define PROF_EARLY_GLIBC(release) "GLIBC_2.17"
// The version of __register_frame in libgcc_s.
#define PROF_LIBGCC_VERSION "GLIBC_2.0"

namespace prof {

inline constexpr uint64_t kCallInstructionBytes = 4;
inline constexpr uint64_t kProtectionUnitBytes = 16;  // what one memory tag covers
inline constexpr uint64_t kLeastSignalStackBytes = 5120;

// This kernel has only their successors, so these are numbers that no call has.
inline constexpr long kForkCall = -2;
inline constexpr long kOpenCall = -3;
inline constexpr long kPollCall = -4;
inline constexpr long kSelectCall = -5;

// Where the calling thread keeps the address of its table of TLS blocks.
inline uint64_t dtv_pointer_of(uint64_t /*self*/, bool is_musl) {
  return reinterpret_cast<uint64_t>(__builtin_thread_pointer()) - (is_musl ? sizeof(uint64_t) : 0);
}

using ByteVector = uint8x16_t;

// One bit for each.
inline unsigned equal_bytes(ByteVector left, ByteVector right) {
  constexpr ByteVector kBits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const ByteVector bits = vceqq_u8(left, right) & kBits;
  return vaddv_u8(vget_low_u8(bits)) | unsigned{vaddv_u8(vget_high_u8(bits))} << 8;
}

}  // namespace prof
