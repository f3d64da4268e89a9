#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// Which samples to look at. A sample must pass every filter that is set. A pattern matches any part of
// a name, or all of it if it holds the wildcard '*' or is itself the whole of some name in the profile.
struct Selection {
  std::string metric = "cpu";
  std::vector<std::string> processes;  // any of these pids, or patterns for the program's name or the title
  std::vector<std::string> threads;    // any of these tids, or patterns for the thread's name
  std::vector<std::string> functions;  // the stack holds a function that matches any of these
  std::vector<std::string> labels;     // "key=value" or "key": any value given, for every key given
  // Since the start or, if negative, before the end.
  std::optional<int64_t> from_ns;
  std::optional<int64_t> to_ns;
  bool hide_idle = false;  // drop the idle_threads()

  // The rest are no filters, but say how the samples are shown: see FrameFold, OwnCode and FunctionIndex.
  bool interpreter_frames = false;
  bool own_code = false;
  std::vector<std::string> own_patterns;  // parts of the paths of sources or modules, or the starts of names
  std::vector<std::string> library_patterns;
  bool hide_inlined = false;
  bool merge_templates = false;
  bool full_names = false;

  // Whether any filter is set.
  bool filters() const;
  // If all that is selected lies within some time before the end, that time.
  std::optional<int64_t> last_ns() const;
};

// Throws Error if the profile has no such metric.
const Metric& metric_named(const Profile& profile, std::string_view name);

// Whether its metric is one of the heap's, whose samples are not stored but worked out: see heap.h.
bool selects_heap(const Profile& profile, const Selection& selection);

// `all` is of the metrics whose samples are stored.
enum class KeptMetrics : uint8_t { selected, all };

// Of the profile's samples it needs only the totals of a StreamedProfile. Throws Error for a selection that
// does not suit the profile.
class SampleFilter {
 public:
  SampleFilter(const Profile& profile, const Selection& selection, KeptMetrics kept = KeptMetrics::selected);

  // Those that pass, in order, with intervals cut to the time range. They are `samples` itself or all of
  // `room`.
  std::span<const Sample> select(std::span<const Sample> samples, std::vector<Sample>& room) const;
  // Whether the filters on threads, stacks and labels let it through.
  bool passes(ThreadId thread, StackId stack, LabelSetId labels) const {
    return threads_[thread] && stacks_[stack] && (!needs_labels_ || (labels != kNone && label_sets_[labels]));
  }
  const Stretch& range() const { return range_; }

 private:
  const Profile& profile_;
  Stretch range_;
  bool passes_all_ = false;
  bool needs_labels_;
  std::vector<bool> metrics_;
  std::vector<bool> threads_;
  std::vector<bool> stacks_;
  std::vector<bool> label_sets_;
};

// For each process, whether the selection's patterns for processes take it.
std::vector<bool> selected_processes(const Profile& profile, const Selection& selection);

// The selected samples, in order. Intervals are cut to the time range.
std::vector<Sample> select_samples(const Profile& profile, const Selection& selection);

// The spans of the selected threads that touch the time range.
std::vector<Span> select_spans(const Profile& profile, const Selection& selection);

// Keeps only the selected samples and spans. Assess quality first.
void narrow(Profile& profile, const Selection& selection, KeptMetrics kept = KeptMetrics::selected);

// For each thread, whether its Activity is `idle`.
std::vector<bool> idle_threads(const Profile& profile);

// The value of a sample's label, or null.
const std::string* find_label(const Profile& profile, const Sample& sample, std::string_view key);

}  // namespace prof::analysis
