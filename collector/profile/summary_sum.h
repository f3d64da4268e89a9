// Arithmetic on summaries, for joining runs and segments, and for cutting a recording into segments.
#pragma once

#include <string>

#include "collector/base/error.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

template <class Number>
void add_checked(Number& sum, Number amount) {
  if (__builtin_add_overflow(sum, amount, &sum)) throw Error("the merged times or counts would overflow");
}

// For anything with a start and an end.
template <class Row>
Row shifted(Row row, int64_t ns) {
  add_checked(row.start_ns, ns);
  add_checked(row.end_ns, ns);
  return row;
}

void warn_once(Summary& summary, const std::string& warning);

// Segments of one recording see the same threads again; runs do not.
enum class ThreadsOfSummaries : uint8_t { same, distinct };

// The sums are the CPU times, the counts, the unprofiled programs and the unsampled time.
void add_sums(Summary& sum, const Summary& part, ThreadsOfSummaries threads);
// Nothing goes below zero, and an entry that reaches it is dropped.
void subtract_sums(Summary& whole, const Summary& part);

// Adds the sums, the warnings and the flags, but not what depends on the place in time.
void add_counts(Summary& sum, const Summary& summary, ThreadsOfSummaries threads);

}  // namespace prof::inline profile
