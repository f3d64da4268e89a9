#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/progress.h"
#include "collector/capture/capture.h"
#include "collector/recording/control/server.h"
#include "collector/recording/jit_runtimes.h"
#include "collector/recording/output/segment_schedule.h"
#include "collector/recording/output/storage.h"
#include "collector/recording/profile_recorder.h"
#include "collector/recording/settings.h"
#include "collector/recording/waiting/wait_recorder.h"

namespace prof::recording {

// One recording, from the rings to its segments. Its clock starts when it is made. An exception in any of its
// steps ends the recording early, and finish() tells of it.
class Session {
 public:
  // Asked repeatedly during a wait. True cuts it short: the remaining addresses are named from symbol tables
  // alone.
  using Impatience = std::function<bool()>;

  // An empty `command` is taken from the first process.
  Session(capture::Listener listener, const RecordSettings& settings, Destination& destination,
          capture::FirstProcess first, std::vector<std::string> command = {});

  // Sleeps until the next drain is due, or one of the descriptors is readable. Negative ones are ignored.
  // True if the first is readable.
  bool wait(int first_fd, int second_fd = -1);
  // Reads the rings, serves requests, and more than once a second hands the new rows to the output thread.
  void drain();
  // The present stack of every thread that the last drain knew.
  std::string dump();

  // Runs a step, and ends the recording if it throws. Running out of memory, say, must cost neither what was
  // recorded nor the program's exit status.
  template <class Step>
  void attempt(Step step) noexcept {
    try {
      step();
    } catch (const std::exception& failure) {
      fail(failure);
    }
  }

  // The duration has passed or the recording has failed, so there is no point in going on.
  bool is_over() const { return over_; }
  const capture::Capture& capture() const { return capture_; }
  Storage& storage() { return storage_; }
  void note_timeout() { timed_out_ = true; }
  void warn(std::string line) { warnings_.push_back(std::move(line)); }
  void note_reaped(const capture::Reaped& first_process) { capture_.note_reaped(first_process); }
  // What wait4 gave for the first process and those that were waited for below it.
  void note_reaped_cpu(int64_t cpu_ns) { reaped_cpu_ns_ = cpu_ns; }

  // Makes the file complete and readable, now and at each later flush, and goes on recording.
  void publish(const Impatience& impatient);
  // The same for now only: the next flush leaves the file unfinished again.
  void checkpoint(const Impatience& impatient);
  // Returns what went wrong, if anything, as a line for the user. `hurried` is asked while a pipe's reader is
  // awaited; true gives up on one that has stalled.
  std::optional<std::string> finish(const Impatience& impatient, const Impatience& hurried = {});

  // After finish(), and best once the program has ended: removes what RecordSettings::jit made ended
  // processes write. `exiting` is a process that counts as ended, or 0.
  void remove_jit_files(pid_t exiting = 0) { runtimes_.remove_files(exiting); }

  // Empty without RecordSettings::check_unwinding.
  std::vector<std::string> unwind_check_lines() const;

 private:
  // Given back at a failure or the end, so that the file can be finished when memory has run out. It is never
  // written to, so it is not resident.
  using SpareMemory = std::array<char, size_t{4} << 20>;

  // The counts of the whole recording so far, of which a generation has the growth.
  struct Reading {
    Totals totals;
    capture::UnsampledTime unsampled;
  };

  void fail(const std::exception& failure) noexcept;
  bool sleep_until_due(int first_fd, int second_fd);
  void read_rings();
  void do_periodic_work();
  int64_t flush_interval_ns() const;
  void flush();
  void send_rows(Chunk rows, const Reading& reading);
  void write_so_far(ProfileRecorder::Threads which);
  void complete_file(const Impatience& impatient, Sink::Stage later_stage);
  void end_threads();
  void write_exit_time();
  symbols::Symbolizer::Progress symbolizer_progress(const Impatience& impatient, Progress& display);

  // In session_generations.cpp.
  void serve_requests();
  void subscribe(const std::shared_ptr<ControlClient>& client, SegmentRequest request);
  void sample_for_a_moment();
  std::string dump_with_names();
  bool is_generation_full() const;
  void change_generation();
  void begin_generation(bool sampled, Reading reading);
  SegmentSchedule::Boundary boundary();

  // In session_totals.cpp.
  Reading take_reading();
  Totals totals_of_generation(const Reading& reading) const;
  int64_t recorded_cpu_ns();

  RecordSettings settings_;
  std::vector<std::string> command_;
  RecordingWindow window_;
  int64_t start_unix_ns_;
  uint64_t recording_id_;
  Storage storage_;
  ControlServer control_;
  OutputThread output_;
  SegmentSchedule schedule_{output_};
  RowQueue rows_;   // of this thread
  RowQueue names_;  // of the symbolizer's
  symbols::Symbolizer symbolizer_;
  StackBuilder stacks_;
  capture::Capture capture_;
  ProfileRecorder recorder_;
  JitRuntimes runtimes_;
  std::optional<WaitRecorder> waits_;

  Generation generation_ = 0;
  // What a generation begins with, for the heap's live blocks, does not count towards its end.
  uint64_t rows_in_generation_ = 0;
  struct {
    size_t nodes = 0;
    size_t locations = 0;
  } first_tables_;
  std::optional<Reading> first_reading_;  // of the generation; none while it is idle, or during the delay
  int64_t maps_fetched_ns_ = 0;

  std::vector<std::string> warnings_;
  int64_t drained_ns_ = 0;
  int64_t swept_ns_ = 0;
  int64_t next_flush_ns_ = 0;
  int64_t reaped_cpu_ns_ = 0;
  bool is_delayed_ = false;
  bool timed_out_ = false;
  bool changed_ = false;  // since the last flush
  bool published_ = false;
  bool broken_ = false;  // a step was cut short, so the state of capture and recording cannot be trusted
  std::array<char, 256> break_cause_{};
  std::unique_ptr<SpareMemory> spare_memory_ = std::make_unique_for_overwrite<SpareMemory>();
  bool over_ = false;
  bool has_requests_ = true;  // a program may end before the first wait
};

}  // namespace prof::recording
