// The part of handler/machine.h that has to be inline.
#pragma once

#include <emmintrin.h>
#include <sys/syscall.h>

#include <cstdint>

// Some emulators enter a handler with a misaligned stack.
#define PROF_SIGNAL_ENTRY __attribute__((force_align_arg_pointer))
#define PROF_ENTRY_STACK_POINTER() __builtin_dwarf_cfa()

// The symbol version of a function from before glibc 2.17, when other CPUs were added.
#define PROF_EARLY_GLIBC(release) "GLIBC_" release
// The version of __register_frame in libgcc_s.
#define PROF_LIBGCC_VERSION "GCC_3.0"

namespace prof {

inline constexpr uint64_t kCallInstructionBytes = 2;
inline constexpr uint64_t kProtectionUnitBytes = 4096;  // a page
inline constexpr uint64_t kLeastSignalStackBytes = 2048;

inline constexpr long kForkCall = SYS_fork;
inline constexpr long kOpenCall = SYS_open;
inline constexpr long kPollCall = SYS_poll;
inline constexpr long kSelectCall = SYS_select;

// Where the calling thread, which is `self`, keeps the address of its table of TLS blocks.
inline uint64_t dtv_pointer_of(uint64_t self, bool /*is_musl*/) { return self + sizeof self; }

using ByteVector = __m128i;

// One bit for each.
inline unsigned equal_bytes(ByteVector left, ByteVector right) {
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(left, right)));
}

}  // namespace prof
