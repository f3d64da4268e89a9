#include "collector/gate/time_metric.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "collector/analysis/frames.h"
#include "collector/base/error.h"

namespace prof::gate {
namespace {

// A moment belongs to the threads of the first of these that has any.
enum Claim : uint8_t { kRunning, kWaiting, kIdle, kWaitingForChild, kClaims };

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

  const std::vector<bool> idle = analysis::idle_threads(profile);
  const auto claim_of = [&](const Sample& sample) {
    if (sample.state != SampleState::waiting) return kRunning;
    if (sample.stack != kNone && waits_for_child(analysis::physical_function(profile, sample.stack)))
      return kWaitingForChild;
    return idle[sample.thread] ? kIdle : kWaiting;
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

}  // namespace

const Metric& time_metric(const std::string& name) {
  static const std::vector<Metric> kMetrics = [] {
    std::vector<Metric> metrics = time_metrics(true);
    metrics.push_back({kElapsedMetric, "elapsed time", Unit::nanoseconds, Extent::interval});
    return metrics;
  }();
  const auto metric = std::ranges::find(kMetrics, name, &Metric::name);
  if (metric == kMetrics.end()) throw Error("--metric: '" + name + "' is not one of cpu, wall, elapsed");
  return *metric;
}

std::vector<Sample> select_time(const Profile& profile, const analysis::Selection& selection) {
  const bool is_elapsed = time_metric(selection.metric).name == kElapsedMetric;
  analysis::Selection recorded = selection;
  if (is_elapsed) recorded.metric = profile.summary.wall ? "wall" : "cpu";
  if (analysis::metric_named(profile, recorded.metric).unit != Unit::nanoseconds)
    throw Error("this profile's " + recorded.metric + " is not a time");
  std::vector<Sample> samples = analysis::select_samples(profile, recorded);
  if (is_elapsed) share_out_elapsed_time(profile, samples);
  return samples;
}

TotalFrom total_source_for(const analysis::Selection& selection) {
  if (selection.filters() || selection.metric == "wall") return TotalFrom::samples;
  return selection.metric == kElapsedMetric ? TotalFrom::lifetime : TotalFrom::kernel;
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
