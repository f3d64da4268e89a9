#include "collector/analysis/heap.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <map>
#include <tuple>
#include <unordered_map>

namespace prof::analysis {
namespace {

// For each process, the time at which its blocks are looked at.
using Moments = std::vector<int64_t>;
constexpr int64_t kNever = INT64_MIN;
// The rows of the processes that outlive a recording are closed within one drain.
constexpr int64_t kClosingNs = 100'000'000;
// Only a damaged file reaches this, and the views' sums must not overflow for it.
constexpr double kMostInAll = 0x1p60;

ProcessId process_of(const Profile& profile, const HeapChange& change) {
  return profile.threads[change.thread].process;
}

// Blocks of one kind are told apart only by their number. Whole counts, unlike weights, cancel exactly.
using BlockKind = std::tuple<ThreadId, StackId, LabelSetId, uint64_t, uint32_t>;
using BlockCounts = std::unordered_map<BlockKind, int64_t, boost::hash<BlockKind>>;

BlockKind kind_of(const HeapChange& change) {
  return {change.thread, change.stack, change.labels, change.size, change.interval};
}

// Those above 0, in order.
std::vector<std::pair<BlockKind, int64_t>> held_blocks(const BlockCounts& counts) {
  std::vector<std::pair<BlockKind, int64_t>> held;
  for (const auto& [kind, count] : counts) {
    if (count > 0) held.emplace_back(kind, count);
  }
  std::ranges::sort(held);
  return held;
}

// By run.
std::map<uint32_t, int64_t> peak_times(const Profile& profile, const std::vector<bool>& selected,
                                       Stretch range) {
  struct Run {
    double bytes = 0;
    double most = -1;
    int64_t since_ns = kNever;
  };
  std::map<uint32_t, Run> runs;
  std::map<uint32_t, int64_t> peaks;
  std::vector<double> bytes(profile.processes.size());
  const auto weigh = [&](uint32_t id, Run& run) {
    if (run.bytes <= run.most) return;
    run.most = run.bytes;
    peaks[id] = run.since_ns;
  };
  for (const HeapLevel& level : heap_levels(profile)) {
    if (level.time_ns > range.end_ns) break;
    if (!selected[level.process]) continue;
    const uint32_t id = profile.processes[level.process].run;
    Run& run = runs[id];
    const int64_t time_ns = std::max(level.time_ns, range.start_ns);
    if (run.since_ns != kNever && run.since_ns != time_ns) weigh(id, run);
    run.since_ns = time_ns;
    run.bytes += level.bytes - std::exchange(bytes[level.process], level.bytes);
  }
  for (auto& [id, run] : runs) weigh(id, run);
  return peaks;
}

// By run. A given time lies in one run, the last to have started by then.
std::map<uint32_t, int64_t> closing_times(const Profile& profile, const Moments& ends,
                                          const std::vector<bool>& selected, int64_t until_ns) {
  const bool is_given = until_ns != INT64_MAX;
  std::map<uint32_t, int64_t> times;
  for (size_t id = 0; id < ends.size(); ++id) {
    const Process& process = profile.processes[id];
    if (is_given ? process.start_ns > until_ns : !selected[id]) continue;
    int64_t& time_ns = times[process.run];
    time_ns = std::min(std::max(time_ns, ends[id]), until_ns);
  }
  if (is_given && !times.empty()) times.erase(times.begin(), std::prev(times.end()));
  return times;
}

Moments moments_for(const Profile& profile, HeapMeasure measure, const std::vector<bool>& selected,
                    Stretch range) {
  Moments moments = last_moments(profile);
  std::map<uint32_t, int64_t> by_run;
  if (measure == HeapMeasure::peak) by_run = peak_times(profile, selected, range);
  if (measure == HeapMeasure::live) by_run = closing_times(profile, moments, selected, range.end_ns);
  for (size_t id = 0; id < moments.size(); ++id) {
    const Process& process = profile.processes[id];
    const int64_t last_ns = moments[id];
    if (measure == HeapMeasure::leaked) {
      moments[id] = std::min(last_ns, range.end_ns);
      if (process.ending == Ending::replaced && last_ns <= range.end_ns) moments[id] = kNever;
    } else {
      const auto run = by_run.find(process.run);
      moments[id] = run != by_run.end() && run->second <= last_ns ? run->second : kNever;
    }
    if (last_ns < range.start_ns) moments[id] = kNever;
  }
  return moments;
}

std::vector<HeapSample> allocated_within(const Profile& profile, Stretch range) {
  std::vector<HeapSample> samples;
  for (const HeapChange& change : profile.heap) {
    if (change.allocated != 0 && change.time_ns > range.start_ns && change.time_ns <= range.end_ns) {
      samples.push_back({{change.time_ns, 0, change.thread, change.stack, change.labels},
                         HeapAmount::of(change, change.allocated)});
    }
  }
  return samples;
}

std::vector<HeapSample> live_at(const Profile& profile, const Moments& moments) {
  BlockCounts counts;
  std::vector<bool> is_complete(moments.size());
  for (auto change = profile.heap.rbegin(); change != profile.heap.rend(); ++change) {
    const ProcessId process = process_of(profile, *change);
    if (change->time_ns > moments[process] || is_complete[process]) continue;
    is_complete[process] = change->restates;
    if (change->live != 0) counts[kind_of(*change)] += change->live;
  }
  std::vector<HeapSample> samples;
  for (const auto& [kind, count] : held_blocks(counts)) {
    const auto [thread, stack, labels, size, interval] = kind;
    const Sample sample{moments[profile.threads[thread].process], 0, thread, stack, labels};
    if (samples.empty() || samples.back().sample != sample) samples.push_back({sample});
    samples.back().amount += HeapAmount::of({.size = size, .interval = interval}, count);
  }
  return samples;
}

// The C++ library's operators call malloc, and an allocator's own do not.
StackId without_operator_new(const Profile& profile, StackId stack) {
  const auto is_in_operator_new = [&](const StackNode& node) {
    const std::string& name = profile.functions[profile.locations[node.location].frames[0].function].name;
    return name == "operator new" || name == "operator new[]";
  };
  while (profile.stacks[stack].parent != kNone && is_in_operator_new(profile.stacks[stack]))
    stack = profile.stacks[stack].parent;
  return stack;
}

}  // namespace

HeapAmount HeapAmount::of(const HeapChange& change, int64_t count) {
  const double chance = sampling_chance(change.size, change.interval);
  const auto size = static_cast<double>(change.size);
  const double blocks = static_cast<double>(count) / chance;
  const double variance = blocks * (1 - chance) / chance;
  return {{blocks * size, variance * size * size}, {blocks, variance}};
}

HeapAmount& HeapAmount::operator+=(const HeapAmount& other) {
  bytes += other.bytes;
  blocks += other.blocks;
  return *this;
}

// A process may free blocks after it has announced its exit.
std::vector<int64_t> last_moments(const Profile& profile) {
  Moments moments;
  moments.reserve(profile.processes.size());
  for (const Process& process : profile.processes) moments.push_back(process.end_ns);
  for (const HeapChange& change : profile.heap) {
    int64_t& moment = moments[process_of(profile, change)];
    moment = std::max(moment, change.time_ns);
  }
  std::map<uint32_t, int64_t> run_ends;
  for (size_t id = 0; id < moments.size(); ++id) {
    int64_t& end_ns = run_ends[profile.processes[id].run];
    end_ns = std::max(end_ns, moments[id]);
  }
  const bool is_cut = !profile.summary.finished && !run_ends.empty();
  if (is_cut) run_ends.rbegin()->second = std::max(run_ends.rbegin()->second, profile.summary.duration_ns);
  for (size_t id = 0; id < moments.size(); ++id) {
    const Process& process = profile.processes[id];
    const int64_t end_ns = run_ends[process.run];
    if (process.ending == Ending::none && (is_cut || end_ns - moments[id] <= kClosingNs))
      moments[id] = end_ns;
  }
  return moments;
}

std::vector<HeapChange> plain_heap_changes(const Profile& profile, const Selection& selection) {
  const SampleFilter filter(profile, selection);
  std::vector<bool> is_restated(profile.processes.size());
  std::vector<bool> has_begun(profile.processes.size());
  for (const HeapChange& change : profile.heap) {
    const ProcessId process = process_of(profile, change);
    if (change.restates && has_begun[process]) is_restated[process] = true;
    has_begun[process] = true;
  }
  std::vector<HeapChange> changes;
  std::map<ProcessId, BlockCounts> held;
  for (HeapChange change : profile.heap) {
    const ProcessId process = process_of(profile, change);
    if (std::exchange(change.restates, false)) {
      for (const auto& [kind, count] : held_blocks(std::exchange(held[process], {}))) {
        const auto [thread, stack, labels, size, interval] = kind;
        const auto freed = static_cast<int32_t>(std::min<int64_t>(count, INT32_MAX));
        changes.push_back({change.time_ns, size, thread, stack, labels, interval, 0, -freed});
      }
    }
    if (!filter.passes(change.thread, change.stack, change.labels)) continue;
    change.stack = without_operator_new(profile, change.stack);
    if (is_restated[process] && change.live != 0) held[process][kind_of(change)] += change.live;
    changes.push_back(change);
  }
  return changes;
}

std::vector<HeapLevel> heap_levels(const Profile& profile) {
  std::vector<HeapLevel> levels;
  std::vector<size_t> latest(profile.processes.size(), SIZE_MAX);
  for (const HeapChange& change : profile.heap) {
    const ProcessId process = process_of(profile, change);
    size_t& index = latest[process];
    if (index == SIZE_MAX || levels[index].time_ns != change.time_ns) {
      levels.push_back({change.time_ns, process, index != SIZE_MAX ? levels[index].bytes : 0});
      index = levels.size() - 1;
    }
    if (change.restates) levels[index].bytes = 0;
    levels[index].bytes += HeapAmount::of(change, change.live).bytes.value;
  }
  for (HeapLevel& level : levels) level.bytes = std::max(std::round(level.bytes), 0.0);
  const Moments ends = last_moments(profile);
  for (ProcessId process = 0; process < ends.size(); ++process) {
    if (latest[process] != SIZE_MAX) levels.push_back({ends[process] + 1, process, 0});
  }
  std::ranges::stable_sort(levels, {}, &HeapLevel::time_ns);
  return levels;
}

std::vector<HeapSample> select_heap(const Profile& profile, const Selection& selection) {
  const Metric& metric = metric_named(profile, selection.metric);
  const SampleFilter filter(profile, selection);
  std::vector<HeapSample> samples =
      is_of_allocation(metric.heap)
          ? allocated_within(profile, filter.range())
          : live_at(profile, moments_for(profile, metric.heap, selected_processes(profile, selection),
                                         filter.range()));
  std::erase_if(samples, [&](const HeapSample& each) {
    return !filter.passes(each.sample.thread, each.sample.stack, each.sample.labels);
  });
  for (auto& [sample, amount] : samples) {
    sample.stack = without_operator_new(profile, sample.stack);
    sample.state = SampleState::none;
    sample.metric = static_cast<MetricId>(&metric - profile.metrics.data());
  }
  set_whole_values(profile, samples, metric.unit);
  return samples;
}

void set_whole_values(const Profile& profile, std::span<HeapSample> samples, Unit unit) {
  const auto rounded = [](double value) { return std::floor(value + 0.5); };
  // Each stack starts with what the stacks before it leave over.
  std::vector<double> carried(profile.stacks.size());
  for (const auto& [sample, amount] : samples) carried[sample.stack] += amount.in(unit).value;
  double left = 0;
  for (double& fraction : carried) {
    const double sum = left + std::exchange(fraction, left);
    left = sum - rounded(sum);
  }
  double room = kMostInAll;
  for (auto& [sample, amount] : samples) {
    const double value = carried[sample.stack] + amount.in(unit).value;
    const double whole = std::clamp(rounded(value), 0.0, room);
    sample.value = static_cast<int64_t>(whole);
    carried[sample.stack] = value - whole;
    room -= whole;
  }
}

std::vector<Sample> heap_samples(const Profile& profile, const Selection& selection) {
  std::vector<Sample> samples;
  for (const HeapSample& each : select_heap(profile, selection)) samples.push_back(each.sample);
  return samples;
}

Estimate heap_total(const Profile& profile, const Selection& selection) {
  return heap_total(select_heap(profile, selection), metric_named(profile, selection.metric).unit);
}

Estimate heap_total(std::span<const HeapSample> samples, Unit unit) {
  Estimate total;
  for (const HeapSample& each : samples) total += each.amount.in(unit);
  return total;
}

}  // namespace prof::analysis
