#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::recording {

inline constexpr const char* kThinnedCounter = "samples left out because the stack was costly to copy";
inline constexpr const char* kShedCounter = "samples left out because the collector fell behind";
inline constexpr const char* kSharedCounter = "samples unwound on the collector's further threads";
inline constexpr const char* kUnpolledCounter = "threads that ended before their waits were looked at";
inline constexpr const char* kUnreachableCounter = "threads whose waits were hidden by a pid namespace";

inline constexpr const char* kHeapSamplesCounter = "heap samples";
inline constexpr const char* kSparseHeapCounter = "heap samples taken after the interval had grown";

// What a stretch of a recording adds up to. Its times and counts can be added and subtracted. The rest, with
// the summary's warnings, tells of the recording at the end of the stretch.
struct Totals {
  Summary summary;
  uint64_t samples = 0;
  int64_t unpolled_ns = 0;  // the time off the CPU of the threads in kUnpolledCounter

  std::string thinned_thread;  // the last
  std::vector<Unprofiled> running_unprofiled;

  Totals since(const Totals& earlier) const;
  Totals after(const Totals& earlier) const;  // the sum of both
  // With the warnings that the counts call for.
  Summary conclude() const;
};

}  // namespace prof::recording
