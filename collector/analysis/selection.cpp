#include "collector/analysis/selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "collector/analysis/commands.h"
#include "collector/analysis/frames.h"
#include "collector/analysis/heap.h"
#include "collector/analysis/name_search.h"
#include "collector/analysis/scripts.h"
#include "collector/analysis/thread_activity.h"
#include "collector/base/error.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

// For each row, whether is_exactly(row) holds, or, if it holds for none, whether name_of(row) matches.
template <class Row, class IsExactly, class NameOf>
std::vector<bool> match_rows(const std::vector<Row>& rows, std::string_view pattern, IsExactly is_exactly,
                             NameOf name_of) {
  const bool exact = std::ranges::any_of(rows, is_exactly);
  std::vector<bool> matched;
  matched.reserve(rows.size());
  for (const Row& row : rows)
    matched.push_back(exact ? is_exactly(row) : matches_loosely(name_of(row), pattern));
  return matched;
}

// All rows if there is no pattern.
template <class Match>
std::vector<bool> match_any(size_t rows, const std::vector<std::string>& patterns, Match match) {
  std::vector<bool> matched(rows, patterns.empty());
  for (const std::string& pattern : patterns) {
    const std::vector<bool> by_this = match(pattern);
    for (size_t row = 0; row < rows; ++row) matched[row] = matched[row] || by_this[row];
  }
  return matched;
}

// The whole name of a program means all of its processes, whatever titles others have.
std::vector<bool> match_programs(const std::vector<Process>& processes, const std::string& pattern) {
  const auto is_exactly = [&](const Process& process) {
    return std::to_string(process.pid) == pattern || process_name(process) == pattern ||
           process.path == pattern;
  };
  const auto has_title = [&](const Process& process) { return process_title(process) == pattern; };
  std::vector<bool> by_name = match_rows(processes, pattern, is_exactly, process_name);
  if (std::ranges::any_of(processes, is_exactly)) return by_name;
  std::vector<bool> matched = match_rows(processes, pattern, has_title, process_title);
  if (std::ranges::any_of(processes, has_title)) return matched;
  for (size_t id = 0; id < matched.size(); ++id) matched[id] = matched[id] || by_name[id];
  return matched;
}

// A label, an argument or its file's name, if the pattern is the whole of one. Else any part of the command.
std::vector<bool> match_commands(const Profile& profile, const std::string& pattern) {
  const std::vector<std::string> labels = command_labels(profile);
  std::vector<bool> whole(labels.size());
  std::vector<bool> part(labels.size());
  for (ProcessId id = 0; id < labels.size(); ++id) {
    const std::vector<std::string>& arguments = profile.processes[id].arguments;
    whole[id] = labels[id] == pattern;
    part[id] = matches_loosely(labels[id], pattern) ||
               matches_loosely(fmt::to_string(fmt::join(arguments, " ")), pattern);
    for (const std::string& argument : arguments) {
      whole[id] = whole[id] || argument == pattern || base_name(argument) == pattern;
      part[id] =
          part[id] || matches_loosely(argument, pattern) || matches_loosely(base_name(argument), pattern);
    }
  }
  return std::ranges::count(whole, true) != 0 ? whole : part;
}

// Arguments come last, so that "cc1" does not take the shell that mentions it, nor a wrong pid some "-j 4".
std::vector<bool> match_processes(const Profile& profile, const std::string& pattern) {
  std::vector<bool> matched = match_programs(profile.processes, pattern);
  const bool is_pid = pattern.find_first_not_of("0123456789") == std::string::npos;
  return is_pid || std::ranges::count(matched, true) != 0 ? matched : match_commands(profile, pattern);
}

std::vector<bool> selected_threads(const Profile& profile, const Selection& selection) {
  const std::vector<bool> processes = selected_processes(profile, selection);
  auto threads = match_any(profile.threads.size(), selection.threads, [&](const std::string& pattern) {
    const auto name_of = [&](const Thread& thread) { return thread_name(profile, thread); };
    const auto is_exactly = [&](const Thread& thread) {
      return std::to_string(thread.tid) == pattern || name_of(thread) == pattern;
    };
    return match_rows(profile.threads, pattern, is_exactly, name_of);
  });
  const std::vector<bool> hidden =
      selection.hide_idle ? idle_threads(profile) : std::vector<bool>(threads.size());
  for (size_t id = 0; id < threads.size(); ++id)
    threads[id] = threads[id] && processes[profile.threads[id].process] && !hidden[id];
  return threads;
}

std::vector<bool> selected_stacks(const Profile& profile, const std::vector<std::string>& patterns) {
  std::vector<bool> stacks(profile.stacks.size(), true);
  if (patterns.empty()) return stacks;
  const auto functions = match_any(profile.functions.size(), patterns, [&](const std::string& pattern) {
    return match_functions(profile, pattern);
  });
  const auto is_wanted = [&](const SourceFrame& frame) { return functions[frame.function]; };
  for (size_t id = 0; id < stacks.size(); ++id) {
    const StackNode& node = profile.stacks[id];
    stacks[id] = (node.parent != kNone && stacks[node.parent]) ||
                 std::ranges::any_of(profile.locations[node.location].frames, is_wanted);
  }
  return stacks;
}

bool passes_label_filters(const LabelSet& labels, const std::vector<std::string>& filters) {
  std::map<std::string_view, bool> satisfied;
  for (const std::string_view filter : filters) {
    const std::string_view key = filter.substr(0, filter.find('='));
    satisfied[key] |= std::ranges::any_of(labels, [&](const auto& label) {
      return label.first == key && (key == filter || label.second == filter.substr(key.size() + 1));
    });
  }
  return std::ranges::all_of(satisfied, [](const auto& entry) { return entry.second; });
}

// False if the sample lies outside the range.
bool cut_to_range(Sample& sample, Extent extent, int64_t from_ns, int64_t to_ns) {
  if (extent == Extent::point || sample.value == 0)
    return sample.time_ns > from_ns && sample.time_ns <= to_ns;
  const int64_t start_ns = std::max(sample.time_ns - sample.value, from_ns);
  sample.time_ns = std::min(sample.time_ns, to_ns);
  sample.value = sample.time_ns - start_ns;
  return sample.value > 0;
}

Stretch selected_range(const Profile& profile, const Selection& selection) {
  const auto since_start = [&](std::optional<int64_t> ns, int64_t otherwise) {
    return !ns ? otherwise : *ns < 0 ? profile.summary.duration_ns + *ns : *ns;
  };
  return {since_start(selection.from_ns, INT64_MIN), since_start(selection.to_ns, INT64_MAX)};
}

std::vector<Sample> select_among(const Profile& profile, const Selection& selection, KeptMetrics kept) {
  if (kept == KeptMetrics::selected && selects_heap(profile, selection))
    return heap_samples(profile, selection);
  std::vector<Sample> samples;
  if (SampleFilter(profile, selection, kept).select(profile.samples, samples).size() != samples.size())
    return profile.samples;
  return samples;
}

}  // namespace

SampleFilter::SampleFilter(const Profile& profile, const Selection& selection, KeptMetrics kept)
    : profile_(profile),
      range_(selected_range(profile, selection)),
      needs_labels_(!selection.labels.empty()),
      metrics_(profile.metrics.size(), kept == KeptMetrics::all),
      threads_(selected_threads(profile, selection)),
      stacks_(selected_stacks(profile, selection.functions)) {
  auto id = static_cast<uint32_t>(&metric_named(profile, selection.metric) - profile.metrics.data());
  for (; id != kNone; id = profile.metrics[id].includes) metrics_[id] = true;
  if (range_.start_ns >= range_.end_ns) throw Error("--from must be earlier than --to");
  passes_all_ = !selection.filters() && std::count(metrics_.begin(), metrics_.end(), false) == 0;
  label_sets_.reserve(profile.label_sets.size());
  for (const LabelSet& labels : profile.label_sets)
    label_sets_.push_back(passes_label_filters(labels, selection.labels));
}

std::span<const Sample> SampleFilter::select(std::span<const Sample> samples,
                                             std::vector<Sample>& room) const {
  if (passes_all_) return samples;
  room.clear();
  const auto [from_ns, to_ns] = range_;
  for (const Sample& sample : samples) {
    if (!metrics_[sample.metric] || !passes(sample.thread, sample.stack, sample.labels)) continue;
    if (!cut_to_range(room.emplace_back(sample), profile_.metrics[sample.metric].extent, from_ns, to_ns))
      room.pop_back();
  }
  return room;
}

std::optional<int64_t> Selection::last_ns() const {
  if (!from_ns || *from_ns >= 0 || to_ns.value_or(-1) >= 0) return std::nullopt;
  return -*from_ns;
}

bool Selection::filters() const {
  return !processes.empty() || !threads.empty() || !functions.empty() || !labels.empty() || from_ns ||
         to_ns || hide_idle;
}

const Metric& metric_named(const Profile& profile, std::string_view name) {
  std::string names;
  for (const Metric& metric : profile.metrics) {
    if (metric.name == name) return metric;
    names += (names.empty() ? "" : ", ") + metric.name;
  }
  if (name == time_metrics(true)[kWallMetric].name)
    throw Error("this profile has no waiting time: record it with --wall (or PROF_WALL=1)");
  if (std::ranges::count(heap_metrics(), name, &Metric::name) != 0)
    throw Error("this profile has no heap: record it with --heap (or preload libprof-heap.so)");
  throw Error(fmt::format("--metric: '{}' is not one of this profile's: {}", name, names));
}

bool selects_heap(const Profile& profile, const Selection& selection) {
  return metric_named(profile, selection.metric).heap != HeapMeasure::none;
}

std::vector<bool> idle_threads(const Profile& profile) {
  std::vector<bool> idle;
  idle.reserve(profile.threads.size());
  for (const Activity activity : thread_activities(profile)) idle.push_back(activity == Activity::idle);
  return idle;
}

std::vector<bool> selected_processes(const Profile& profile, const Selection& selection) {
  return match_any(profile.processes.size(), selection.processes,
                   [&](const std::string& pattern) { return match_processes(profile, pattern); });
}

std::vector<Sample> select_samples(const Profile& profile, const Selection& selection) {
  return select_among(profile, selection, KeptMetrics::selected);
}

std::vector<Span> select_spans(const Profile& profile, const Selection& selection) {
  const std::vector<bool> threads = selected_threads(profile, selection);
  const Stretch range = selected_range(profile, selection);
  std::vector<Span> spans;
  for (const Span& span : profile.spans) {
    if (threads[span.thread] && std::max(span.start_ns, span.end_ns) >= range.start_ns &&
        span.start_ns <= range.end_ns) {
      spans.push_back(span);
    }
  }
  return spans;
}

void narrow(Profile& profile, const Selection& selection, KeptMetrics kept) {
  profile.spans = select_spans(profile, selection);  // first, since the samples say which threads are idle
  profile.samples = select_among(profile, selection, kept);
}

const std::string* find_label(const Profile& profile, const Sample& sample, std::string_view key) {
  if (sample.labels == kNone) return nullptr;
  for (const auto& [name, value] : profile.label_sets[sample.labels]) {
    if (name == key) return &value;
  }
  return nullptr;
}

}  // namespace prof::analysis
