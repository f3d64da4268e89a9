#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "collector/capture/observer.h"
#include "collector/recording/stack_builder.h"

namespace prof {

// The part of a run that is recorded. Times are CLOCK_MONOTONIC.
struct RecordingWindow {
  int64_t origin_ns = 0;  // the profile's time 0
  int64_t from_ns = 0;
  int64_t until_ns = INT64_MAX;

  bool holds(int64_t time_ns) const { return time_ns >= from_ns && time_ns <= until_ns; }
  int64_t profile_time(int64_t time_ns) const { return std::clamp(time_ns, origin_ns, until_ns) - origin_ns; }
};

// Writes what a Recorder reads into a profile.
class ProfileRecorder final : public RecordingObserver {
 public:
  ProfileRecorder(ProfileWriter& writer, Symbolizer& symbolizer, ModuleCatalog& modules, StackBuilder& stacks,
                  RecordingWindow window)
      : writer_(writer), symbolizer_(symbolizer), modules_(modules), stacks_(stacks), window_(window) {}

  void on_process_start(RecordedProcess& process, const RecordedProcess* forked_from) override;
  void on_process_end(RecordedProcess& process) override;
  void on_thread_start(RecordedThread& thread) override;
  void on_thread_end(RecordedThread& thread, int64_t last_weight_ns) override;
  void on_module_file(Descriptor file) override { modules_.offer(std::move(file)); }
  void on_module_load(RecordedProcess& process, const ModuleLoaded& module) override;
  void on_module_unload(RecordedProcess& process, int64_t time_ns, const ModuleUnloaded& range) override;
  void on_span(RecordedThread& thread, int64_t time_ns, SpanEdge edge) override;
  void on_sample(RecordedThread& thread, const ParsedSample& sample, SampleWeight weight) override;

  // For about once a second: a thread may take a new name at any time.
  void refresh_name(RecordedThread& thread);
  // Writes what is held back of a thread that goes on, and its row as if it had ended at `now_ns`.
  void write_so_far(RecordedThread& thread, int64_t now_ns);

  // kNone for no labels.
  LabelSetId intern_labels(LabelSet labels);
  void count_truncation(const char* cause) { ++truncated_[cause]; }

  const RecordingWindow& window() const { return window_; }
  const std::map<std::string, uint64_t>& truncated() const { return truncated_; }
  // Adds what thinning, and threads that ended before their waits were looked at, have left out.
  void add_to(Summary& summary) const;
  const std::vector<std::string>& first_command() const { return first_command_; }

 private:
  void put_process(const RecordedProcess& process, int64_t end_ns);
  void put_thread(const RecordedThread& thread, int64_t end_ns);
  void offer_outline(RecordedThread& thread, const Snapshot& snapshot, int64_t time_ns);
  void write_span(Span span, int64_t end_ns);
  LabelSetId labels_of(ThreadState& state, std::span<const std::byte> labels);

  ProfileWriter& writer_;
  Symbolizer& symbolizer_;
  ModuleCatalog& modules_;
  StackBuilder& stacks_;
  RecordingWindow window_;
  Unwinder outline_unwinder_;
  uint64_t samples_ = 0;
  uint64_t thinned_ = 0;
  std::string thinned_thread_;  // the last
  uint64_t unwatched_threads_ = 0;
  int64_t unwatched_ns_ = 0;  // their time off the CPU
  LabelSetId next_label_set_ = 0;
  std::map<LabelSet, LabelSetId> label_sets_;
  std::map<std::string, uint64_t> truncated_;
  std::vector<std::string> first_command_;
};

}  // namespace prof
