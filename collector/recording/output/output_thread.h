#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "collector/recording/output/history.h"
#include "collector/recording/output/sink.h"

namespace prof::recording {

// Hands a recording's batches to its history and its open segments, and writes those to their sinks. It does
// so on a thread of its own, so that draining waits for no disk. Any thread may call it, and the calls take
// effect in the order made.
class OutputThread {
 public:
  using SegmentId = uint64_t;

  OutputThread();
  ~OutputThread() { stop(); }

  // Only generations that are `sampled` are kept in the history.
  void begin_generation(Generation generation, int64_t time_ns, bool sampled);
  // It is written once the names that follow it have come, or a moment later. Throws Error if the thread has
  // fallen too far behind.
  void add_activity(Batch batch);
  void add_names(Batch batch);
  // These end the generation.
  void add_last_names(Batch batch, std::vector<std::string> warnings);

  // The segment takes the generations from `first` on. If it starts before that, the history supplies the
  // rest, and where that runs out it starts later.
  void open(SegmentId id, std::shared_ptr<Sink> sink, SegmentStart start, Generation first,
            bool from_history);
  // It is finished when that generation has ended.
  void close(SegmentId id, Generation last);

  // Writes all that has come, with this stage now and `later_stage` from then on, and waits for that.
  void write_now(Sink::Stage stage, Sink::Stage later_stage);
  // Does what has been asked so far, finishes every segment, and ends the thread.
  void stop();

 private:
  struct OpenSegment {
    SegmentId id;
    std::shared_ptr<Sink> sink;  // null once it has finished or failed
    Segment segment;
    Generation first;
    Generation last = UINT64_MAX;
  };
  using Clock = std::chrono::steady_clock;

  void post(std::function<void()> task);
  void run();
  void perform(const std::function<void()>& task) noexcept;
  void distribute(const Batch& batch);
  void write_all(Sink::Stage stage, bool even_without_news = false);
  void write(OpenSegment& open, Sink::Stage stage);

  std::mutex mutex_;  // guards the next three
  std::deque<std::function<void()>> tasks_;
  size_t waiting_rows_ = 0;
  bool stopping_ = false;
  std::condition_variable wake_;

  // Only the output thread uses these.
  History history_{{}};
  std::list<OpenSegment> segments_;  // in the order opened
  Generation ended_generations_ = 0;
  Sink::Stage stage_ = Sink::Stage::growing;
  std::optional<Clock::time_point> write_due_;

  std::thread thread_;  // last, so that it starts when the rest exists
};

}  // namespace prof::recording
