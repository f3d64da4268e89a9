#include "collector/views/report/hidden_threads.h"

#include <fmt/ranges.h>

#include <map>

#include "collector/analysis/ranking.h"
#include "collector/analysis/waits.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kMostHiddenNames = 6;

// The waits of the threads that only --hide-idle leaves out, and the time of all their samples.
struct HiddenTime {
  std::map<ThreadId, int64_t> threads;
  std::map<StackId, int64_t> waits;
};

HiddenTime hidden_time(ProfileSource source, analysis::Selection selection) {
  const Profile& profile = source.profile();
  selection.hide_idle = false;
  selection.metric = time_metrics(true)[kWallMetric].name;
  const analysis::SampleFilter filter(profile, selection);
  const std::vector<bool> idle = analysis::idle_threads(profile);
  // The totals spare a second reading of the file.
  const bool takes_whole_threads =
      selection.functions.empty() && selection.labels.empty() && !selection.from_ns && !selection.to_ns;
  HiddenTime hidden;
  std::vector<Sample> room;
  (takes_whole_threads ? ProfileSource(profile) : source).for_each_batch([&](auto samples) {
    for (const Sample& sample : filter.select(samples, room)) {
      if (!idle[sample.thread] || sample.value <= 0) continue;
      hidden.threads[sample.thread] += sample.value;
      if (sample.state == SampleState::waiting) hidden.waits[sample.stack] += sample.value;
    }
  });
  return hidden;
}

std::string hidden_names(const Profile& profile, const HiddenTime& hidden) {
  std::map<std::string_view, int64_t> times;
  std::map<std::string_view, uint64_t> counts;
  for (const auto& [id, ns] : hidden.threads) {
    const Thread& thread = profile.threads[id];
    const Process& process = profile.processes[thread.process];
    // The processes of a server share one name, and differ by their titles.
    const std::string_view name = thread.tid == process.pid && !process.title.empty()
                                      ? process.title
                                      : analysis::thread_name(profile, thread);
    times[name] += ns;
    ++counts[name];
  }
  std::vector<std::string> names;
  uint64_t unlisted = hidden.threads.size();
  for (const auto& [name, ns] : analysis::heaviest_first(times, kMostHiddenNames)) {
    names.push_back(std::string(name) + (counts[name] > 1 ? " (" + format_count(counts[name]) + ")" : ""));
    unlisted -= counts[name];
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     unlisted > 0 ? " and " + format_count(unlisted) + " more" : "");
}

std::string hidden_waits(const Profile& profile, const HiddenTime& hidden) {
  std::map<analysis::WaitKind, int64_t> times;
  for (const auto& [stack, ns] : hidden.waits) times[analysis::wait_kind(profile, stack)] += ns;
  std::vector<std::string> waits;
  for (const auto& [kind, ns] : analysis::heaviest_first(times, 0))
    waits.push_back(fmt::format("{} for {}", format_duration(ns), analysis::awaited_text(kind)));
  return waits.empty() ? "" : fmt::format(" They waited {}.", fmt::join(waits, ", "));
}

}  // namespace

std::string hidden_threads_text(ProfileSource source, const analysis::Selection& selection) {
  const Profile& profile = source.profile();
  if (std::ranges::count(profile.metrics, time_metrics(true)[kWallMetric].name, &Metric::name) == 0)
    return "No idle thread is hidden: only a --wall recording shows which are idle.";
  const HiddenTime hidden = hidden_time(source, selection);
  if (hidden.threads.empty())
    return "No idle thread is hidden. Waiting for a lock or for I/O is not idleness.";
  int64_t total_ns = 0;
  for (const auto& [thread, ns] : hidden.threads) total_ns += ns;
  return fmt::format("Hidden: {} with {} of wall time: {}.{}",
                     format_count(hidden.threads.size(), "idle thread", "idle threads"),
                     format_duration(total_ns), hidden_names(profile, hidden), hidden_waits(profile, hidden));
}

void print_hidden_threads(const ViewContext& view) {
  view.printer.blank_line();
  view.printer.paragraph(hidden_threads_text(view.source, view.options.selection));
}

}  // namespace prof::views
