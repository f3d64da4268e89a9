#include "collector/recording/totals.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/base/units.h"
#include "collector/profile/summary_sum.h"

namespace prof::recording {
namespace {

constexpr uint64_t kSamplesPerNotablyThinned = 20;
constexpr int64_t kNotableUnpolledNs = 50 * kMillisecondNs;

uint64_t count_in(const Summary& summary, const char* counter) {
  const auto found = summary.counters.find(counter);
  return found != summary.counters.end() ? found->second : 0;
}

void warn_of_heap(Summary& summary) {
  const uint64_t taken = count_in(summary, kHeapSamplesCounter);
  const uint64_t sparse = count_in(summary, kSparseHeapCounter);
  if (summary.heap_interval == 1 ? sparse != 0 : sparse * kSamplesPerNotablyThinned > taken) {
    summary.warnings.push_back(fmt::format(
        "{} of {} heap samples were taken at a longer interval than {}, to keep up with the program; "
        "their weights and the stated errors allow for that",
        format_count(sparse), format_count(taken), format_count(summary.heap_interval, "byte", "bytes")));
  }
  const uint64_t lost_bytes = count_in(summary, kLostHeapBytesCounter);
  if (lost_bytes != 0) {
    summary.warnings.push_back(
        fmt::format("about {} of allocations are missing, since their samples were lost; prof info says why",
                    format_size(static_cast<int64_t>(lost_bytes))));
  }
}

}  // namespace

Totals Totals::since(const Totals& earlier) const {
  Totals difference = *this;
  subtract_sums(difference.summary, earlier.summary);
  difference.samples -= earlier.samples;
  difference.unpolled_ns -= std::min(unpolled_ns, earlier.unpolled_ns);
  return difference;
}

Totals Totals::after(const Totals& earlier) const {
  Totals sum = *this;
  add_sums(sum.summary, earlier.summary, ThreadsOfSummaries::same);
  sum.samples += earlier.samples;
  sum.unpolled_ns += earlier.unpolled_ns;
  return sum;
}

Summary Totals::conclude() const {
  Summary result = summary;
  std::ranges::stable_sort(result.unsampled, std::greater(), &Unsampled::cpu_ns);
  // One that started before the stretch is missing from it all the same.
  for (const Unprofiled& program : running_unprofiled) {
    if (std::ranges::count(result.unprofiled, program.path, &Unprofiled::path) == 0)
      result.unprofiled.push_back(program);
  }
  const uint64_t thinned = count_in(summary, kThinnedCounter);
  const uint64_t shed = count_in(summary, kShedCounter);
  const std::string taken = format_count(samples + thinned + shed);
  if (thinned * kSamplesPerNotablyThinned > samples + shed) {
    result.warnings.push_back(
        fmt::format("deep stacks got fewer samples, to keep copying under 5% of a thread's time: {} of {} "
                    "were left out, the last in thread {}, and their weight went to the others of that depth",
                    format_count(thinned), taken, thinned_thread));
  }
  if (shed != 0) {
    result.warnings.push_back(fmt::format(
        "the collector could not keep up and lowered the rate: {} of {} samples were left out at random, and "
        "their weight went to the others; record with a {}, or give the collector more CPU time",
        format_count(shed), taken, summary.heap_interval != 0 ? "longer --heap-interval" : "lower -F"));
  }
  warn_of_heap(result);
  if (summary.wall && unpolled_ns >= kNotableUnpolledNs) {
    result.warnings.push_back(
        fmt::format("{} of waiting time is missing, of {} that ended before the collector looked",
                    format_duration(unpolled_ns),
                    format_count(count_in(summary, kUnpolledCounter), "thread", "threads")));
  }
  if (const uint64_t unreachable = count_in(summary, kUnreachableCounter); summary.wall && unreachable != 0) {
    result.warnings.push_back(fmt::format("waiting time is missing for {} forked into another pid namespace",
                                          format_count(unreachable, "thread", "threads")));
  }
  return result;
}

}  // namespace prof::recording
