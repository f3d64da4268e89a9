// What joining runs, and joining the segments of one run, have in common.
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

// Adds the counts, CPU times and warnings, but not what depends on the place in time.
void add_counts(Summary& sum, const Summary& summary, ThreadsOfSummaries threads);

}  // namespace prof::inline profile
