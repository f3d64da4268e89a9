#include "collector/analysis/growth.h"

#include <algorithm>
#include <map>

#include "collector/analysis/holders.h"
#include "collector/analysis/trend.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr int64_t kCleanUpOneIn = 5;  // the last part of a run in which a clean-up is looked for

// What a path gained since the reading before.
struct PathGain {
  NodeId path = kNone;
  uint32_t reading = 0;
  HeapReading gain;
};

// Leaves in `selected` the processes of the last run that touch the range, and gives the part that they span.
Stretch keep_last_run(const Profile& profile, const std::vector<int64_t>& ends, Stretch range,
                      std::vector<bool>& selected) {
  uint32_t run = 0;
  for (size_t id = 0; id < ends.size(); ++id) {
    const Process& process = profile.processes[id];
    selected[id] = selected[id] && process.start_ns < range.end_ns && ends[id] > range.start_ns;
    if (selected[id]) run = std::max(run, process.run);
  }
  Stretch lives{INT64_MAX, 0};
  for (size_t id = 0; id < ends.size(); ++id) {
    selected[id] = selected[id] && profile.processes[id].run == run;
    if (selected[id])
      lives = {std::min(lives.start_ns, profile.processes[id].start_ns), std::max(lives.end_ns, ends[id])};
  }
  if (lives.start_ns > lives.end_ns) return {};
  return {std::max({lives.start_ns, range.start_ns, int64_t{0}}), std::min(lives.end_ns, range.end_ns)};
}

// A program may free at its exit what grew until then. So the stretch ends when it last held the most.
int64_t before_clean_up(const Profile& profile, const std::vector<int64_t>& ends, Stretch stretch,
                        const std::vector<bool>& selected) {
  const int64_t from_ns = stretch.end_ns - (stretch.end_ns - stretch.start_ns) / kCleanUpOneIn;
  bool some_end = false;
  for (size_t id = 0; id < ends.size(); ++id) {
    some_end = some_end || (selected[id] && profile.processes[id].ending != Ending::none &&
                            ends[id] > from_ns && ends[id] <= stretch.end_ns);
  }
  if (!some_end) return stretch.end_ns;
  std::vector<double> bytes(ends.size());
  double total = 0;
  double most = 0;
  int64_t end_ns = stretch.end_ns;
  for (const HeapLevel& level : heap_levels(profile)) {
    if (!selected[level.process]) continue;
    if (level.time_ns > from_ns && total >= most) {
      most = total;
      end_ns = std::min(level.time_ns - 1, stretch.end_ns);
    }
    if (level.time_ns > stretch.end_ns) break;
    total += level.bytes - std::exchange(bytes[level.process], level.bytes);
  }
  return end_ns;
}

std::vector<PathGain> path_gains(const Profile& profile, const Selection& selection,
                                 const std::vector<int64_t>& ends, const std::vector<bool>& selected,
                                 Stretch stretch, HolderPaths& paths) {
  const auto times = reading_times(stretch);
  Interner<std::pair<NodeId, uint32_t>> cells;
  std::vector<PathGain> gains;
  const auto add = [&](const HeapChange& change, int64_t time_ns) {
    const auto reading = static_cast<uint32_t>(std::ranges::lower_bound(times, time_ns) - times.begin());
    if (reading == times.size()) return;
    const NodeId path = paths.path_of(change.stack);
    const auto [cell, is_new] = cells.intern({path, reading});
    if (is_new) gains.push_back({path, reading});
    gains[cell].gain += HeapReading::of(change);
  };
  for (HeapChange& change : plain_heap_changes(profile, selection)) {
    const ProcessId process = profile.threads[change.thread].process;
    if (!selected[process]) continue;
    add(change, change.time_ns);
    // A process's end frees what it held.
    change.allocated = 0;
    change.live = -std::max(change.live, -INT32_MAX);
    add(change, ends[process] + 1);
  }
  return gains;
}

std::optional<GrowingPath> growth_of(std::span<const PathGain> gains, Stretch stretch) {
  double last_bytes = 0;
  for (const PathGain& each : gains) last_bytes += each.gain.live.value;
  if (gains.size() < 3 || last_bytes < 1) return std::nullopt;
  HeapReadings readings{};
  for (const PathGain& each : gains) readings.at(each.reading) += each.gain;
  for (size_t index = 1; index < readings.size(); ++index) readings.at(index) += readings.at(index - 1);
  const std::optional<Estimate> bytes = steady_growth(readings);
  if (!bytes) return std::nullopt;
  const double seconds = to_seconds(stretch.end_ns - stretch.start_ns);
  const Estimate& live = readings.back().live;
  return GrowingPath{.bytes_per_second = {bytes->value / seconds, bytes->variance / (seconds * seconds)},
                     .live_bytes = {live.value, std::max(live.variance, 0.0)}};
}

}  // namespace

HeapGrowth find_growth(const Profile& profile, const Selection& selection, const FunctionIndex& functions,
                       const FrameFold& fold, uint32_t depth) {
  const std::vector<int64_t> ends = last_moments(profile);
  std::vector<bool> selected = selected_processes(profile, selection);
  HeapGrowth growth{keep_last_run(profile, ends, SampleFilter(profile, selection).range(), selected)};
  if (growth.stretch.start_ns >= growth.stretch.end_ns) return {};
  growth.stretch.end_ns = before_clean_up(profile, ends, growth.stretch, selected);

  HolderPaths paths(profile, functions, fold, depth);
  std::vector<PathGain> gains = path_gains(profile, selection, ends, selected, growth.stretch, paths);
  for (;; depth /= 2) {
    for (PathGain& each : gains) each.path = paths.shortened(each.path, depth);
    std::ranges::stable_sort(gains, {}, &PathGain::path);
    std::vector<PathGain> rest;
    for (auto first = gains.begin(); first != gains.end();) {
      const auto end = std::ranges::upper_bound(first, gains.end(), first->path, {}, &PathGain::path);
      if (std::optional<GrowingPath> path = growth_of({first, end}, growth.stretch)) {
        path->frames = paths.frames(first->path);
        growth.paths.push_back(std::move(*path));
      } else {
        rest.insert(rest.end(), first, end);
      }
      first = end;
    }
    gains = std::move(rest);
    if (depth == 0) break;
  }
  std::ranges::stable_sort(growth.paths, std::greater(),
                           [](const GrowingPath& path) { return path.bytes_per_second.value; });
  return growth;
}

}  // namespace prof::analysis
