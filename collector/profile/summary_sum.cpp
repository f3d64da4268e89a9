#include "collector/profile/summary_sum.h"

#include <algorithm>
#include <array>

namespace prof::inline profile {
namespace {

bool are_alike(const Unprofiled& a, const Unprofiled& b) { return a.path == b.path && a.reason == b.reason; }
bool are_alike(const Unsampled& a, const Unsampled& b) {
  return a.cause == b.cause && a.program == b.program && a.thread == b.thread;
}

template <class Entry>
Entry* find_alike(std::vector<Entry>& entries, const Entry& entry) {
  const auto found =
      std::ranges::find_if(entries, [&](const Entry& other) { return are_alike(other, entry); });
  return found != entries.end() ? &*found : nullptr;
}

template <class Number>
void decrease(Number& whole, Number amount) {
  whole -= std::min(whole, amount);
}

constexpr std::array kCountTables = {&Summary::lost, &Summary::truncated, &Summary::counters};

}  // namespace

void add_sums(Summary& sum, const Summary& part, ThreadsOfSummaries threads) {
  add_checked(sum.cpu_ns, part.cpu_ns);
  add_checked(sum.collector_cpu_ns, part.collector_cpu_ns);
  for (const auto table : kCountTables) {
    for (const auto& [name, count] : part.*table) add_checked((sum.*table)[name], count);
  }
  for (const Unprofiled& program : part.unprofiled) {
    if (Unprofiled* known = find_alike(sum.unprofiled, program)) {
      add_checked(known->count, program.count);
    } else {
      sum.unprofiled.push_back(program);
    }
  }
  for (const Unsampled& gap : part.unsampled) {
    if (Unsampled* known = find_alike(sum.unsampled, gap)) {
      if (threads == ThreadsOfSummaries::distinct) add_checked(known->threads, gap.threads);
      known->threads = std::max(known->threads, gap.threads);
      add_checked(known->cpu_ns, gap.cpu_ns);
    } else {
      sum.unsampled.push_back(gap);
    }
  }
}

void subtract_sums(Summary& whole, const Summary& part) {
  decrease(whole.cpu_ns, part.cpu_ns);
  decrease(whole.collector_cpu_ns, part.collector_cpu_ns);
  for (const auto table : kCountTables) {
    for (const auto& [name, count] : part.*table) {
      decrease((whole.*table)[name], count);
      if ((whole.*table)[name] == 0) (whole.*table).erase(name);
    }
  }
  for (const Unprofiled& program : part.unprofiled) {
    if (Unprofiled* known = find_alike(whole.unprofiled, program)) decrease(known->count, program.count);
  }
  for (const Unsampled& gap : part.unsampled) {
    if (Unsampled* known = find_alike(whole.unsampled, gap)) decrease(known->cpu_ns, gap.cpu_ns);
  }
  std::erase_if(whole.unprofiled, [](const Unprofiled& program) { return program.count == 0; });
  std::erase_if(whole.unsampled, [](const Unsampled& gap) { return gap.cpu_ns == 0; });
}

void warn_once(Summary& summary, const std::string& warning) {
  if (std::ranges::count(summary.warnings, warning) == 0) summary.warnings.push_back(warning);
}

void add_counts(Summary& sum, const Summary& summary, ThreadsOfSummaries threads) {
  if (summary.clock != sum.clock || summary.frequency_hz != sum.frequency_hz) {
    warn_once(sum, "the merged profiles differ in clock or frequency; the first one's are shown");
  }
  add_sums(sum, summary, threads);
  for (const std::string& warning : summary.warnings) warn_once(sum, warning);
  sum.timed_out = sum.timed_out || summary.timed_out;
  sum.finished = sum.finished && summary.finished;
  sum.growing = sum.growing || summary.growing;
}

}  // namespace prof::inline profile
