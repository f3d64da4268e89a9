// What a Session adds up to.
#include <fmt/format.h>

#include "collector/base/shortage.h"
#include "collector/recording/session.h"

namespace prof::recording {

// The kernel tears a process down after its last record, which takes a sixth of the CPU time of one that runs
// for 4 ms. What wait4 counts beyond the processes' clocks is the sum of that, if no other time is missing.
// Whose it was is unknown, so it goes to the thread that ended last.
void Session::write_exit_time() {
  constexpr uint64_t kExitsThatMatter = 10;
  if (capture_.count_measured_exits() < kExitsThatMatter) return;
  const int64_t exits_ns = recorded_cpu_ns() - capture_.measure_cpu_ns();
  if (exits_ns <= 0) return;
  rows_.append(Sample{window_.profile_time(drained_ns_), exits_ns, recorder_.last_ended_thread(),
                      stacks_.extend(kNone, Marker::process_exit), kNone, SampleState::kernel});
}

int64_t Session::recorded_cpu_ns() {
  // Only wait4 counts a process's teardown, a killed process's last time, and unprofiled programs. It cannot
  // tell when that time was used.
  const bool is_whole = window_.from_ns == 0 && !settings_.idle;
  return std::max(
      {capture_.measure_cpu_ns(), is_whole ? reaped_cpu_ns_ - capture_.paused_cpu_ns() : 0, int64_t{0}});
}

Session::Reading Session::take_reading() {
  Totals totals{{.command = command_,
                 .frequency_hz = settings_.frequency_hz,
                 .cpu_ns = recorded_cpu_ns(),
                 .collector_cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                 .warnings = warnings_,
                 .timed_out = timed_out_,
                 .timer_asked = !settings_.task_clock,
                 .jit = settings_.jit,
                 .recording = recording_id_}};
  Summary& summary = totals.summary;
  capture_.add_to(summary);
  totals.running_unprofiled = capture_.running_unprofiled_programs();
  recorder_.add_to(totals);
  if (broken_)
    summary.warnings.push_back(fmt::format("the recording stopped early: {}", break_cause_.data()));
  for (std::string& line : shortage_warnings()) summary.warnings.push_back(std::move(line));
  if (const uint64_t count = shortage_count()) summary.counters[kShortageCounter] = count;
  if (waits_) waits_->add_to(totals);
  if (const unwinding::UnwindChecker* checker = stacks_.checker()) {
    summary.counters["stacks checked against other unwinders"] = checker->report().samples;
    summary.counters["stacks that the check found suspect"] = checker->report().suspect;
  }
  return {std::move(totals), capture_.reconciler().unsampled()};
}

Totals Session::totals_of_generation(const Reading& reading) const {
  const Reading& first = first_reading_ ? *first_reading_ : reading;
  Totals totals = reading.totals.since(first.totals);
  capture::UnsampledTime unsampled = reading.unsampled;
  unsampled.subtract(first.unsampled);
  totals.summary.unsampled = unsampled.entries();
  return totals;
}

}  // namespace prof::recording
