#include "collector/gate/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "collector/analysis/frames.h"
#include "collector/analysis/thread_activity.h"
#include "collector/base/error.h"

namespace prof::gate {
namespace {

// A moment belongs to the threads of the first of these that has any.
enum Claim : uint8_t { kRunning, kWaiting, kStuck, kIdle, kWaitingForChild, kClaims };

// What the child does meanwhile is the cause of such a wait.
bool waits_for_child(const Function& leaf) {
  static const std::array kWaits = {marker_function(Marker::waiting, "wait4"),
                                    marker_function(Marker::waiting, "waitid"),
                                    marker_function(Marker::waiting, "vfork")};
  return std::ranges::count(kWaits, leaf.name, &Function::name) > 0;
}

// Replaces each sample's length by its share of that time.
void share_out_elapsed_time(const Profile& profile, std::vector<Sample>& samples) {
  struct Edge {
    int64_t time_ns;
    bool is_end;
    size_t sample;
    auto operator<=>(const Edge&) const = default;
  };
  std::erase_if(samples, [](const Sample& sample) { return sample.value <= 0; });
  std::vector<Edge> edges;
  for (size_t i = 0; i < samples.size(); ++i)
    edges.insert(edges.end(),
                 {{samples[i].time_ns - samples[i].value, false, i}, {samples[i].time_ns, true, i}});
  std::ranges::sort(edges);

  const std::vector<analysis::Activity> activities = analysis::thread_activities(profile);
  const auto claim_of = [&](const Sample& sample) {
    if (sample.state != SampleState::waiting) return kRunning;
    if (sample.stack != kNone && waits_for_child(analysis::physical_function(profile, sample.stack)))
      return kWaitingForChild;
    const analysis::Activity activity = activities[sample.thread];
    if (activity == analysis::Activity::running) return kWaiting;
    return activity == analysis::Activity::stuck ? kStuck : kIdle;
  };
  std::array<int64_t, kClaims> open{};
  std::array<double, kClaims> earned_ns{};  // by a sample of that claim, had it been open all along
  for (size_t i = 0; i < edges.size(); ++i) {
    const size_t first = std::ranges::find_if(open, std::identity()) - open.begin();
    if (first < kClaims) {
      earned_ns[first] +=
          (static_cast<double>(edges[i].time_ns) - static_cast<double>(edges[i - 1].time_ns)) /
          static_cast<double>(open[first]);
    }
    Sample& sample = samples[edges[i].sample];
    const Claim claim = claim_of(sample);
    open[claim] += edges[i].is_end ? -1 : 1;
    sample.value = std::llround(earned_ns[claim]) - (edges[i].is_end ? sample.value : 0);
  }
}

uint64_t counter_of(const Profile& profile, const char* name) {
  const auto counter = profile.summary.counters.find(name);
  return counter != profile.summary.counters.end() ? counter->second : 0;
}

Selected select_blocks(const Profile& profile, const analysis::Selection& selection) {
  Selected selected{.unit = analysis::metric_named(profile, selection.metric).unit};
  analysis::HeapAmount sum;
  for (const auto& [sample, amount] : analysis::select_heap(profile, selection)) {
    selected.samples.push_back(sample);
    selected.variances.push_back(amount.in(selected.unit).variance);
    sum += amount;
  }
  uint32_t interval = profile.summary.heap_interval;
  for (const HeapChange& change : profile.heap) interval = std::max(interval, change.interval);
  // Blocks that were missed are taken to be of the mean size, or else of one byte.
  const bool is_count = selected.unit == Unit::count && sum.bytes.value > sum.blocks.value;
  const double per_byte = is_count ? sum.blocks.value / sum.bytes.value : 1;
  if (interval > 1) selected.unseen = std::max(interval * per_byte, 1.0);
  selected.lost = static_cast<double>(counter_of(profile, kLostHeapBytesCounter)) * per_byte;
  return selected;
}

}  // namespace

const Metric& gate_metric(const std::string& name) {
  static const std::vector<Metric> kMetrics = [] {
    std::vector<Metric> metrics = time_metrics(true);
    metrics.push_back({kElapsedMetric, "elapsed time", Unit::nanoseconds, Extent::interval});
    std::ranges::copy(heap_metrics(), std::back_inserter(metrics));
    return metrics;
  }();
  const auto metric = std::ranges::find(kMetrics, name, &Metric::name);
  if (metric != kMetrics.end()) return *metric;
  std::string names;
  for (const Metric& each : kMetrics) names += (names.empty() ? "" : ", ") + each.name;
  throw Error("--metric: '" + name + "' is not one of " + names);
}

Selected select_amounts(const Profile& profile, const analysis::Selection& selection) {
  const Metric& metric = gate_metric(selection.metric);
  const bool is_elapsed = metric.name == kElapsedMetric;
  analysis::Selection recorded = selection;
  if (is_elapsed) recorded.metric = profile.summary.wall ? "wall" : "cpu";
  if (analysis::metric_named(profile, recorded.metric).unit != metric.unit)
    throw Error("this profile's " + recorded.metric + " is not in the unit of " + metric.title);
  if (metric.heap != HeapMeasure::none) return select_blocks(profile, selection);
  std::vector<Sample> samples = analysis::select_samples(profile, recorded);
  if (is_elapsed) share_out_elapsed_time(profile, samples);
  return {std::move(samples)};
}

bool filters_match(const Profile& profile, const analysis::Selection& selection, const Selected& selected) {
  if (!selected.samples.empty() || !selection.filters()) return true;
  if (selected.unit == Unit::nanoseconds) return false;
  const analysis::SampleFilter filter(profile, selection);
  const auto passes = [&](const auto& row) { return filter.passes(row.thread, row.stack, row.labels); };
  return std::ranges::any_of(profile.heap, passes) || std::ranges::any_of(profile.samples, passes);
}

double per_run_scale(const Profile& profile, Unit unit) {
  return (unit == Unit::nanoseconds ? 1e-9 : 1) / std::max(profile.summary.runs, 1U);
}

uint64_t programs_with_unseen_heap(const Profile& profile, const analysis::Selection& selection) {
  const std::vector<bool> selected = analysis::selected_processes(profile, selection);
  const bool has_blocks = std::ranges::any_of(profile.heap, [&](const HeapChange& change) {
    return selected[profile.threads[change.thread].process];
  });
  if (has_blocks && !selection.processes.empty()) return 0;
  uint64_t programs = counter_of(profile, kUnseenHeapCounter);
  for (const Unprofiled& program : profile.summary.unprofiled) programs += program.count;
  return programs;
}

TotalFrom total_source_for(const analysis::Selection& selection) {
  if (selection.filters()) return TotalFrom::samples;
  if (selection.metric == kElapsedMetric) return TotalFrom::lifetime;
  return selection.metric == "cpu" ? TotalFrom::kernel : TotalFrom::samples;
}

int64_t exact_total_ns(const Profile& profile, TotalFrom source) {
  if (source == TotalFrom::samples) return 0;
  if (source == TotalFrom::kernel) return profile.summary.cpu_ns;
  // The recording goes on a little after the last process, but only its own length covers unprofiled
  // programs.
  if (profile.processes.empty() || !profile.summary.unprofiled.empty()) return profile.summary.duration_ns;
  return std::ranges::max(profile.processes, {}, &Process::end_ns).end_ns;
}

}  // namespace prof::gate
