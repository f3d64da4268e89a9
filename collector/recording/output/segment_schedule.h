#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "collector/recording/control/client.h"
#include "collector/recording/output/output_thread.h"

namespace prof::recording {

// Consecutive segments for one taker: the recording's own file or folder, or a client.
struct Subscription {
  SegmentRequest request;
  std::function<std::shared_ptr<Sink>()> next_sink;  // without it, it only wakes the recording
  std::function<bool()> is_withdrawn = [] { return false; };
  bool spans_idle_time = false;  // otherwise it has no segment while the recording is idle
};

// Decides when segments begin and end, which is always between two generations. Times count from the start of
// the recording.
class SegmentSchedule {
 public:
  struct Boundary {
    Generation generation = 0;  // the one that ends or begins
    int64_t time_ns = 0;
    int64_t unix_ns = 0;
  };

  explicit SegmentSchedule(OutputThread& output) : output_(output) {}

  // It takes effect at the next boundary.
  void add(Subscription subscription) { entries_.push_back({std::move(subscription)}); }
  void clear() { entries_.clear(); }

  // When a subscription next needs a boundary, because it begins or ends, or else because of its period.
  int64_t next_change_ns() const;
  int64_t next_boundary_ns() const;

  // A boundary is these two calls. Between them, the next two tell what the new generation is to record.
  void end_generation(const Boundary& boundary, bool was_sampled, bool samples_anyway);
  void begin_generation(const Boundary& boundary, bool is_sampled);
  bool wants_samples() const;
  bool wants_waits() const;

 private:
  struct Entry {
    Subscription subscription;
    bool has_begun = false;
    int64_t until_ns = INT64_MAX;
    std::optional<OutputThread::SegmentId> open;
    int64_t period_end_ns = INT64_MAX;
  };

  static void begin(Entry& entry, int64_t time_ns);
  void open(Entry& entry, const Boundary& boundary, int64_t past_ns);
  void close(Entry& entry, Generation last);

  OutputThread& output_;
  std::list<Entry> entries_;
  OutputThread::SegmentId next_id_ = 0;
};

}  // namespace prof::recording
