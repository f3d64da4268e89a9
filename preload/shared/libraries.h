// The two builds of the library, which are installed side by side. Either works with either libc, but each
// wraps only what its own libc has.
#pragma once

namespace prof::shared {

inline constexpr const char* kGlibcLibrary = "libprof.so";
inline constexpr const char* kMuslLibrary = "libprof-musl.so";

}  // namespace prof::shared
