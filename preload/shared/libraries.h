// The builds of the library, which are installed side by side. Each works with either libc, but wraps only
// what its own libc has. Only those for the heap wrap the allocator.
#pragma once

namespace prof::shared {

enum class Libc : unsigned char { unknown, glibc, musl };

inline constexpr char kLibraries[][sizeof "libprof-heap-musl.so"] = {
    "libprof.so", "libprof-musl.so", "libprof-heap.so", "libprof-heap-musl.so"};

constexpr const char* library_for(Libc libc, bool heap) {
  return kLibraries[(libc == Libc::musl ? 1 : 0) + (heap ? 2 : 0)];
}

}  // namespace prof::shared
