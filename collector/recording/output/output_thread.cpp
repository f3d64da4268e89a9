#include "collector/recording/output/output_thread.h"

#include <pthread.h>

#include <future>

#include "collector/base/error.h"
#include "collector/base/shortage.h"
#include "collector/base/thread.h"

namespace prof::recording {
namespace {

// How long samples wait for their names, so that a reader of the growing file seldom meets one without.
constexpr std::chrono::milliseconds kNamePatience{100};
// About 250 MB: hours of a usual recording.
constexpr size_t kMostWaitingRows = size_t{8} << 20;
constexpr const char* kStalledOutput = "its output has stalled";

size_t bulk_of(const Chunk& rows) {
  return rows.samples.size() + rows.stacks.size() / 4 + rows.spans.size() + rows.heap.size();
}

// An exception ends that segment alone.
template <class Open, class Step>
void attempt_for(Open& open, Step step) {
  if (!open.sink) return;
  try {
    step();
  } catch (const std::exception& failure) {
    std::exchange(open.sink, nullptr)->abandon(cause_of(failure));
  }
}

}  // namespace

OutputThread::OutputThread() : thread_(start_thread([this] { run(); })) {}

void OutputThread::post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    tasks_.push_back(std::move(task));
  }
  wake_.notify_one();
}

void OutputThread::begin_generation(Generation generation, int64_t time_ns, bool sampled) {
  post([=, this] { sampled ? history_.begin_generation(generation, time_ns) : history_.clear(); });
}

void OutputThread::add_activity(Batch batch) {
  const size_t rows = bulk_of(batch.rows);
  if (const std::lock_guard lock(mutex_);
      std::exchange(waiting_rows_, waiting_rows_ + rows) > kMostWaitingRows)
    throw Error(kStalledOutput);
  post([this, rows, batch = std::move(batch)] {
    distribute(batch);
    if (!write_due_) write_due_ = Clock::now() + kNamePatience;
    const std::lock_guard lock(mutex_);
    waiting_rows_ -= rows;
  });
}

void OutputThread::add_names(Batch batch) {
  post([this, batch = std::move(batch)] {
    distribute(batch);
    write_due_ = Clock::now();
  });
}

void OutputThread::add_last_names(Batch batch, std::vector<std::string> warnings) {
  post([this, batch = std::move(batch), warnings = std::move(warnings)] {
    const Generation generation = batch.generation;
    ended_generations_ = generation + 1;
    write_due_ = Clock::now();
    distribute(batch);
    for (OpenSegment& open : segments_) {
      if (generation >= open.first && generation <= open.last)
        open.segment.end_generation(generation, warnings);
    }
  });
}

void OutputThread::open(SegmentId id, std::shared_ptr<Sink> sink, SegmentStart start, Generation first,
                        bool from_history) {
  post([=, this, sink = std::move(sink)]() mutable {
    const int64_t missing_ns = from_history ? history_.start_ns().value_or(0) - start.time_ns : 0;
    if (missing_ns > 0) start = {start.time_ns + missing_ns, start.unix_ns + missing_ns, start.wall};
    OpenSegment& open = segments_.emplace_back(OpenSegment{id, std::move(sink), Segment(start), first});
    if (!from_history) return;
    attempt_for(open, [&] {
      history_.replay(start.time_ns, [&](const Batch& batch) {
        constexpr size_t kRowsPerChunk = 100'000;
        open.first = std::min(open.first, batch.generation);
        open.segment.add(batch);
        if (open.segment.backlog_rows() >= kRowsPerChunk) write(open, Sink::Stage::growing);
      });
    });
  });
}

void OutputThread::close(SegmentId id, Generation last) {
  post([=, this] {
    for (OpenSegment& open : segments_) {
      if (open.id == id) open.last = last;
    }
  });
}

void OutputThread::write_now(Sink::Stage stage, Sink::Stage later_stage) {
  // If the task is dropped or throws, the broken promise ends the wait.
  auto done = std::make_shared<std::promise<void>>();
  const std::future<void> written = done->get_future();
  post([=, this, done = std::move(done)] {
    stage_ = later_stage;
    write_all(stage, true);
    done->set_value();
  });
  written.wait();
}

void OutputThread::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void OutputThread::run() {
  block_asynchronous_signals();
  pthread_setname_np(pthread_self(), "prof-output");
  for (std::unique_lock lock(mutex_); !stopping_ || !tasks_.empty(); lock.lock()) {
    const auto has_work = [this] { return stopping_ || !tasks_.empty(); };
    if (write_due_) {
      wake_.wait_until(lock, *write_due_, has_work);
    } else {
      wake_.wait(lock, has_work);
    }
    // However many tasks wait, a write is late by no more than this.
    const bool is_overdue = write_due_ && Clock::now() > *write_due_ + kNamePatience;
    std::function<void()> task = [this] { write_all(stage_); };
    if (!tasks_.empty() && !is_overdue) {
      task = std::move(tasks_.front());
      tasks_.pop_front();
    }
    lock.unlock();
    perform(std::exchange(task, nullptr));
  }
  perform([this] {
    for (OpenSegment& open : segments_) open.last = 0;
    ended_generations_ = UINT64_MAX;
    write_all(stage_);
  });
}

// Only a shortage of memory gets here. Rows may have been lost, so the history is no longer whole.
void OutputThread::perform(const std::function<void()>& task) noexcept {
  try {
    task();
  } catch (const std::exception&) {
    note_if_shortage(ENOMEM);
    history_.clear();
  }
}

void OutputThread::distribute(const Batch& batch) {
  for (OpenSegment& open : segments_) {
    if (batch.generation < open.first || batch.generation > open.last) continue;
    attempt_for(open, [&] {
      open.segment.add(batch);
      if (!open.sink->is_ready() && open.segment.backlog_rows() > kMostWaitingRows)
        throw Error(kStalledOutput);
    });
  }
  history_.add(batch);
}

void OutputThread::write_all(Sink::Stage stage, bool even_without_news) {
  write_due_.reset();
  for (OpenSegment& open : segments_) {
    const bool has_ended = open.last < ended_generations_;
    if (has_ended || even_without_news || open.segment.has_news())
      attempt_for(open, [&] { write(open, has_ended ? Sink::Stage::finished : stage); });
  }
  segments_.remove_if([](const OpenSegment& open) { return !open.sink; });
}

void OutputThread::write(OpenSegment& open, Sink::Stage stage) {
  if (!open.sink->is_ready()) return;
  open.sink->write(open.segment.start(), open.segment.take(), stage);
  if (stage == Sink::Stage::finished) open.sink.reset();
}

}  // namespace prof::recording
