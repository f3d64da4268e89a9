// What a recording says of memory as a whole: the heap's totals, and the kernel's counts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/heap.h"

namespace prof::analysis {

struct HeapTotals {
  Estimate peak;
  Estimate allocated;
  Estimate allocations;
  Estimate leaked;      // by the processes that ended
  Estimate still_live;  // in those that outlived the recording
  uint64_t samples = 0;
  bool is_exact = true;  // no allocation was left out
};

// None unless the profile has the heap's metrics.
std::optional<HeapTotals> heap_totals(const Profile& profile);

// The name of the profile's metric for a measure, or none.
std::optional<std::string> heap_metric_name(const Profile& profile, HeapMeasure measure);

// Whether any of the samples was taken while its process went on running. Then they are not leaks.
bool some_still_run(const Profile& profile, std::span<const HeapSample> samples);

// That with the highest peak of resident memory, or null if none was read.
const Process* largest_process(const Profile& profile);

// An amount of bytes or blocks, which may have a fraction.
std::string format_heap_value(Unit unit, double value);
// "1.5 MB ± 20.0 kB", or without an error if it has none.
std::string format_estimate(Unit unit, const Estimate& estimate);

// Lines for Quality::statement.
std::vector<std::string> heap_statement(const Profile& profile, const HeapTotals& totals);
std::optional<std::string> resident_statement(const Profile& profile);

// Whether the selected heap metric has too few samples, and where resident memory went that is not heap.
std::vector<std::string> heap_hints(const Profile& profile, const HeapTotals& totals, const Metric& metric,
                                    const Estimate& selected);

}  // namespace prof::analysis
