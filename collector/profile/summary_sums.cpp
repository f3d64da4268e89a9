#include "collector/profile/summary_sums.h"

#include <algorithm>
#include <array>

#include "collector/base/error.h"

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
void increase(Number& sum, Number amount) {
  if (__builtin_add_overflow(sum, amount, &sum)) throw Error("the merged times or counts would overflow");
}

template <class Number>
void decrease(Number& whole, Number amount) {
  whole -= std::min(whole, amount);
}

constexpr std::array kCountTables = {&Summary::lost, &Summary::truncated, &Summary::counters};

}  // namespace

void add_sums(Summary& sum, const Summary& part) {
  increase(sum.cpu_ns, part.cpu_ns);
  increase(sum.collector_cpu_ns, part.collector_cpu_ns);
  for (const auto table : kCountTables) {
    for (const auto& [name, count] : part.*table) increase((sum.*table)[name], count);
  }
  for (const Unprofiled& program : part.unprofiled) {
    if (Unprofiled* known = find_alike(sum.unprofiled, program)) {
      increase(known->count, program.count);
    } else {
      sum.unprofiled.push_back(program);
    }
  }
  for (const Unsampled& gap : part.unsampled) {
    if (Unsampled* known = find_alike(sum.unsampled, gap)) {
      increase(known->threads, gap.threads);
      increase(known->cpu_ns, gap.cpu_ns);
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

}  // namespace prof::inline profile
