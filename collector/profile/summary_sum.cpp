#include "collector/profile/summary_sum.h"

#include <algorithm>

namespace prof::inline profile {
namespace {

void add_by_cause(std::map<std::string, uint64_t>& sums, const std::map<std::string, uint64_t>& counts) {
  for (const auto& [cause, count] : counts) add_checked(sums[cause], count);
}

}  // namespace

void warn_once(Summary& summary, const std::string& warning) {
  if (std::ranges::count(summary.warnings, warning) == 0) summary.warnings.push_back(warning);
}

void add_counts(Summary& sum, const Summary& summary, ThreadsOfSummaries threads) {
  if (summary.clock != sum.clock || summary.frequency_hz != sum.frequency_hz) {
    warn_once(sum, "the merged profiles differ in clock or frequency; the first one's are shown");
  }
  add_checked(sum.cpu_ns, summary.cpu_ns);
  add_checked(sum.collector_cpu_ns, summary.collector_cpu_ns);
  add_by_cause(sum.lost, summary.lost);
  add_by_cause(sum.truncated, summary.truncated);
  add_by_cause(sum.counters, summary.counters);
  for (const Unprofiled& program : summary.unprofiled) {
    const auto known = std::ranges::find_if(sum.unprofiled, [&](const Unprofiled& other) {
      return other.path == program.path && other.reason == program.reason;
    });
    if (known == sum.unprofiled.end()) {
      sum.unprofiled.push_back(program);
    } else {
      add_checked(known->count, program.count);
    }
  }
  for (const Unsampled& gap : summary.unsampled) {
    const auto known = std::ranges::find_if(sum.unsampled, [&](const Unsampled& other) {
      return other.cause == gap.cause && other.program == gap.program && other.thread == gap.thread;
    });
    if (known == sum.unsampled.end()) {
      sum.unsampled.push_back(gap);
    } else {
      if (threads == ThreadsOfSummaries::distinct) add_checked(known->threads, gap.threads);
      known->threads = std::max(known->threads, gap.threads);
      add_checked(known->cpu_ns, gap.cpu_ns);
    }
  }
  for (const std::string& warning : summary.warnings) warn_once(sum, warning);
  sum.timed_out = sum.timed_out || summary.timed_out;
  sum.finished = sum.finished && summary.finished;
  sum.growing = sum.growing || summary.growing;
}

}  // namespace prof::inline profile
