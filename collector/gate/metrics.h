// What the gate compares: the times cpu, wall and elapsed, and the heap's metrics.
#pragma once

#include <string>
#include <vector>

#include "collector/analysis/heap.h"

namespace prof::gate {

inline constexpr const char* kElapsedMetric = "elapsed";

// Some of a profile's samples, and how uncertain they are.
struct Selected {
  std::vector<Sample> samples;
  Unit unit = Unit::nanoseconds;
  // The rest is for the heap.
  std::vector<double> variances;  // of each sample
  double unseen = 0;              // what one more sample would stand for; 0 if every allocation was sampled
  double lost = 0;  // what the recording's lost samples stood for, any part of which may belong here

  Selected emptied() const { return {.unit = unit, .unseen = unseen, .lost = lost}; }
  analysis::Estimate estimate(size_t sample) const {
    return {static_cast<double>(samples[sample].value), variances.empty() ? 0 : variances[sample]};
  }
};

// Both throw Error for another metric.
const Metric& gate_metric(const std::string& name);
// Elapsed time has no samples of its own. Each moment is shared among the threads that could run then, or
// else among those that waited. Of these, threads that hardly ran come late, idle ones later, and waits for
// a child last.
Selected select_amounts(const Profile& profile, const analysis::Selection& selection);

// Whether the filters name anything in the profile, which need not have leaked or been live.
bool filters_match(const Profile& profile, const analysis::Selection& selection, const Selected& selected);

// Turns a sum of the profile's values into seconds, bytes or a count per run.
double per_run_scale(const Profile& profile, Unit unit);

// How many of the selected programs allocate out of the recording's sight, so that its heap figures prove
// nothing.
uint64_t programs_with_unseen_heap(const Profile& profile, const analysis::Selection& selection);

// Where a run's total comes from. Only the whole of its CPU time or elapsed time is known exactly.
enum class TotalFrom : uint8_t { kernel, lifetime, samples };

TotalFrom total_source_for(const analysis::Selection& selection);
// 0 if it is not known.
int64_t exact_total_ns(const Profile& profile, TotalFrom source);

}  // namespace prof::gate
