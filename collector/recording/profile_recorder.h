#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/base/interner.h"
#include "collector/base/worker_pool.h"
#include "collector/capture/capture.h"
#include "collector/recording/foreign_stack_guide.h"
#include "collector/recording/heap_recorder.h"
#include "collector/recording/held_samples.h"
#include "collector/recording/outline_tracker.h"
#include "collector/recording/settings.h"
#include "collector/recording/stack_builder.h"
#include "collector/recording/totals.h"

namespace prof::recording {

// A thread's latest CPU sample.
struct LatestSample {
  StackId stack = kNone;
  LabelSetId labels = kNone;
  std::string label_bytes;
  int64_t time_ns = 0;  // 0 if there is none
};

// Turns a Capture's events and samples into the rows of a profile.
class ProfileRecorder {
 public:
  ProfileRecorder(capture::Capture& capture, StackBuilder& stacks, RowQueue& rows, RecordingWindow window,
                  const RecordSettings& settings)
      : capture_(capture),
        stacks_(stacks),
        rows_(rows),
        window_(window),
        reads_interpreters_(!settings.no_interpreters),
        heap_interval_(settings.heap_interval()) {}

  // `observer` sees every event before it is recorded.
  void observe(std::function<void(const capture::Event&)> observer) { observer_ = std::move(observer); }

  void record(capture::Events events);
  // It may record further events, but none that ends anything.
  void record(const capture::Round& round);
  // After the last round of a drain. False if no heap has changed.
  bool record_heap(int64_t now_ns) { return heap_.end_drain(now_ns); }
  // Writes the samples that are held back, and the rows of threads and processes as if they ended at
  // `now_ns`. The active ones are those that have had a sample since the last call.
  enum class Threads : uint8_t { all, active };
  void write_so_far(int64_t now_ns, Threads which);
  // After write_so_far() for all: forgets the last generation's stacks, but for those of live blocks. The
  // task is the symbolizer's.
  void end_generation(symbols::Symbolizer::Task after_last_names);
  // Forgets its other ids. Unless the new one is `sampled`, it gets no rows.
  void begin_generation(int64_t now_ns, bool sampled);

  // It may record further events, but none that ends anything.
  StackId stack_of(const StackSource& source, StackMemo& memo);
  // Takes what parse_labels does. Gives kNone for no labels.
  LabelSetId intern_labels(std::string_view bytes);

  const LatestSample& latest_sample(ThreadId thread);
  ThreadId last_ended_thread() const { return last_ended_.second; }
  const RecordingWindow& window() const { return window_; }
  // Adds what was truncated and thinned, and the first process's command if the summary has none.
  void add_to(Totals& totals) const;

 private:
  struct ThreadState {
    ProcessId process = kNone;
    StackMemo memo;
    uint64_t unchanged_from = 0;  // of the stack image, since the sample in `memo`
    interpreters::FrameReader interpreted;
    OutlineTracker outline;
    ForeignStackGuide foreign_stacks;
    HeldSamples held;
    LatestSample latest;         // a new generation gives it ids only when it is asked for
    Allocation last_allocation;  // for its labels
    bool is_active = false;
    std::vector<Span> open_spans;  // by depth; one whose beginning was lost has no thread
  };

  // It needs the maps, which cannot change while other threads unwind.
  struct DeferredSample {
    const capture::CapturedSample& sample;
    StackSource source;
  };

  void record(capture::Event& event);
  template <class Row>
  void put(uint32_t id, Row row);
  void look_for_interpreter(ProcessId process, const interpreters::LoadedFile& file);
  void start_thread(ThreadId id, capture::ThreadStarted started);
  void end_thread(ThreadId id, capture::ThreadEnded ended);
  void write_unplaced_weight(ThreadId id, ThreadState& state, int64_t time_ns);
  void record_span(ThreadId thread, int64_t time_ns, capture::SpanEdge edge);
  void write_resident(ProcessId process, int64_t time_ns, uint64_t bytes);
  void write_span(Span span, int64_t end_ns);

  // In profile_recorder_samples.cpp. Several threads run the first two at once, for different readers.
  void record_turn(capture::SampleReader& reader, size_t worker);
  void finish_sample(const capture::CapturedSample& sample, const StackSource& source, ThreadState& state,
                     unwinding::Unwinder& unwinder);
  void finish_heap_sample(const capture::CapturedSample& sample, StackId stack, ThreadState& state);
  void refresh_maps(const StackSource& source, const StackMemo& memo);
  int64_t weight_in_window(const capture::CapturedSample& sample) const;

  capture::Capture& capture_;
  StackBuilder& stacks_;
  RowQueue& rows_;
  RecordingWindow window_;
  bool reads_interpreters_;
  uint32_t heap_interval_;
  std::unordered_map<StackId, StackId> carried_stacks_;  // between two generations
  std::set<std::string> unread_interpreters_;            // a warning for each
  bool is_idle_ = false;
  std::function<void(const capture::Event&)> observer_;
  std::unordered_map<ThreadId, ThreadState> threads_;
  std::vector<std::string> first_command_;
  std::pair<int64_t, ThreadId> last_ended_;        // with its time
  std::vector<unwinding::Unwinder> unwinders_{1};  // by worker

  std::mutex mutex_;  // guards the rest during a round
  std::vector<DeferredSample> deferred_;
  HeapRecorder heap_{rows_, window_};
  uint64_t heap_samples_ = 0;
  uint64_t sparse_heap_samples_ = 0;  // of those, at a longer interval than was asked for
  uint64_t samples_ = 0;
  uint64_t shared_samples_ = 0;  // of those, on other workers than the first
  uint64_t shed_ = 0;
  uint64_t thinned_ = 0;
  std::string thinned_thread_;  // the last
  Interner<LabelSet> label_sets_;
  LabelSetId forgotten_label_sets_ = 0;
  std::map<std::string, uint64_t> truncated_;
  std::map<std::string, uint64_t> flaws_;  // of other kinds, as the summary counts them

  WorkerPool workers_{"prof-drain"};
};

}  // namespace prof::recording
