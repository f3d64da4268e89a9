#include "collector/recording/thread_waits.h"

#include <algorithm>
#include <utility>

#include "collector/recording/profile_recorder.h"

namespace prof {
namespace {

// Every wake-up brings a few microseconds of runnable time. They are gathered into samples of this size.
constexpr int64_t kRunnableSampleNs = 500'000;

}  // namespace

ThreadWaits::ThreadWaits(const RecordedThread& thread, int64_t tick_ns, ProfileWriter& writer,
                         StackBuilder& stacks, const RecordingWindow& window)
    : thread_(thread.id),
      writer_(writer),
      stacks_(stacks),
      window_(window),
      ledger_(thread.start_ns, thread.start_cpu_ns, tick_ns,
              [this](const WaitPlace& place, int64_t end_ns, int64_t length_ns) {
                write(place, end_ns, length_ns, SampleState::waiting);
              }) {}

void ThreadWaits::observe(int64_t now_ns, const std::optional<WaitPlace>& place, WaitPlace sampled,
                          bool paused) {
  const int64_t runnable_ns = ledger_.observe(now_ns, counts, place);
  // The first turn after a wait ends the delay of waking up. Before later ones, the thread was preempted.
  const WaitPlace& delayed_at =
      last_wait_.stack != kNone && (waking_ || sampled.stack == kNone) ? last_wait_ : sampled;
  if (!paused && runnable_ns > 0) {
    runnable_at_ = delayed_at;
    runnable_ns_ += runnable_ns;
    if (runnable_at_.stack != kNone && runnable_ns_ >= kRunnableSampleNs) write_runnable(now_ns);
  }
  if (place) last_wait_ = {caller_stack, place->labels};
  waking_ = place || (waking_ && counts.turns == turns_);
  turns_ = counts.turns;
}

void ThreadWaits::settle(int64_t now_ns, int64_t cpu_ns) {
  ledger_.finish(now_ns, cpu_ns);
  if (runnable_ns_ > 0) write_runnable(now_ns);
}

void ThreadWaits::write_runnable(int64_t now_ns) {
  write({stacks_.extend(runnable_at_.stack, Marker::runnable), runnable_at_.labels}, now_ns,
        std::exchange(runnable_ns_, 0), SampleState::runnable);
}

void ThreadWaits::write(const WaitPlace& place, int64_t end_ns, int64_t length_ns, SampleState state) {
  const int64_t from_ns = std::max({end_ns - length_ns, window_.from_ns, window_.origin_ns});
  const int64_t until_ns = std::min(end_ns, window_.until_ns);
  if (until_ns <= from_ns) return;
  writer_.append(Sample{window_.profile_time(until_ns), until_ns - from_ns, thread_, place.stack,
                        place.labels, state, kWallMetric});
}

}  // namespace prof
