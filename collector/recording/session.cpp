#include "collector/recording/session.h"

#include <fmt/format.h>
#include <poll.h>

#include <array>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/shortage.h"
#include "collector/recording/waiting/dump.h"

namespace prof::recording {
namespace {

// A killed collector loses this much. A shorter interval would add chunks, and their overhead, to the file.
constexpr int64_t kFlushIntervalNs = kSecondNs;
// How often unmapped files are closed. A deleted library stays open for up to two such intervals.
constexpr int64_t kSweepIntervalNs = 30 * kMillisecondNs;

RecordingWindow window_from_now(const RecordSettings& settings) {
  const auto capped = [](std::chrono::nanoseconds time) { return std::min(time.count(), int64_t{1} << 58); };
  RecordingWindow window{.origin_ns = monotonic_now_ns()};
  // Without a delay `from_ns` stays 0, to keep the samples taken before the collector was ready.
  if (settings.delay.count() > 0) window.from_ns = window.origin_ns + capped(settings.delay);
  if (settings.duration)
    window.until_ns = std::max(window.from_ns, window.origin_ns) + capped(*settings.duration);
  return window;
}

}  // namespace

Session::Session(capture::Listener listener, const RecordSettings& settings, Destination& destination,
                 capture::FirstProcess first, std::vector<std::string> command)
    : settings_(settings),
      destination_(destination),
      command_(std::move(command)),
      first_pid_(first.pid),
      window_(window_from_now(settings)),
      start_unix_ns_(read_clock_ns(CLOCK_REALTIME)),
      writer_(destination.take_file(), ProfileWriter::SlowReader::buffer),
      symbolizer_(writer_, settings.symbols),
      stacks_(writer_, symbolizer_, settings.check_unwinding),
      capture_(std::move(listener), capture::SamplingRate::on_this_machine(settings.frequency_hz),
               settings.task_clock, std::move(first)),
      recorder_(capture_, stacks_, writer_, window_),
      runtimes_(settings.jit),
      dumps_(capture_.session().name),
      drained_ns_(window_.origin_ns),
      swept_ns_(window_.origin_ns),
      next_flush_ns_(window_.origin_ns + flush_interval_ns()) {
  recorder_.observe([this](const capture::Event& event) { runtimes_.follow(event); });
  MetricId id = 0;
  for (const Metric& metric : time_metrics(settings.wall)) writer_.put(id++, metric);
  if (window_.from_ns == 0) cpu_before_window_ns_ = 0;
  if (settings.wall) waits_.emplace(capture_, recorder_, stacks_, writer_);
  writer_.set_summary(summarize());
  writer_.flush();
  writer_.follow(first_pid_);
  if (const auto cause = writer_.error())
    throw Error(fmt::format("cannot write {}: {}", destination.name(), *cause));
}

void Session::fail(const std::exception& failure) noexcept {
  over_ = true;
  if (std::exchange(broken_, true)) return;
  spare_memory_.reset();
  std::string_view(cause_of(failure)).copy(break_cause_.data(), break_cause_.size() - 1);
}

bool Session::wait(int first_fd, int second_fd) {
  bool readable = true;
  if (!broken_) attempt([&] { readable = sleep_until_due(first_fd, second_fd); });
  return readable;
}

bool Session::sleep_until_due(int first_fd, int second_fd) {
  const int64_t due_ns =
      std::min(capture_.next_drain_ns(), cpu_before_window_ns_ ? window_.until_ns : window_.from_ns);
  std::array<pollfd, 4> sources{{{capture_.wake_descriptor(), POLLIN, 0},
                                 {first_fd, POLLIN, 0},
                                 {second_fd, POLLIN, 0},
                                 {dumps_.descriptor(), POLLIN, 0}}};
  for (int64_t wake_ns = INT64_MIN; wake_ns < due_ns;) {
    wake_ns = waits_ ? std::min(waits_->poll(monotonic_now_ns()), due_ns) : due_ns;
    const timespec timeout{0, std::max<int64_t>(0, wake_ns - monotonic_now_ns())};
    if (ppoll(sources.data(), sources.size(), &timeout, nullptr) != 0) break;
  }
  dump_requested_ = sources.back().revents != 0;
  if (sources[0].revents != 0) capture_.note_wake();
  return sources[1].revents != 0;
}

void Session::drain() {
  if (!broken_) attempt([this] { read_rings(); });
  if (!broken_) attempt([this] { do_periodic_work(); });
}

void Session::read_rings() {
  drained_ns_ = monotonic_now_ns();
  recorder_.record(capture_.begin_drain());
  while (const capture::CapturedSample* sample = capture_.next_sample()) recorder_.record(*sample);
  capture::Events endings = capture_.end_drain();
  if (waits_) waits_->follow(endings);
  recorder_.record(std::move(endings));
  if (capture_.read_anything() || waits_) changed_ = true;
}

void Session::do_periodic_work() {
  if (!cpu_before_window_ns_ && drained_ns_ >= window_.from_ns) {
    cpu_before_window_ns_ = capture_.measure_cpu_ns();
    unsampled_before_window_ = capture_.reconciler().unsampled();
  }
  if (drained_ns_ >= window_.until_ns) over_ = true;
  if (drained_ns_ >= next_flush_ns_) flush();
  if (drained_ns_ - swept_ns_ >= kSweepIntervalNs)
    stacks_.forget_old_mappings(std::exchange(swept_ns_, drained_ns_), capture_.possible_fork_parents());
  runtimes_.tend(capture_, symbolizer_);
  if (std::exchange(dump_requested_, false)) dumps_.serve([this] { return dump_with_names(); });
}

std::string Session::dump_with_names() {
  runtimes_.fetch_maps(capture_, [this] { read_rings(); });
  return dump_threads(capture_, recorder_, stacks_, symbolizer_);
}

std::string Session::dump() {
  std::string text;
  if (!broken_) attempt([&] { text = dump_with_names(); });
  return text;
}

int64_t Session::flush_interval_ns() const {
  // A kill then costs at most about a twentieth of the recording.
  constexpr int64_t kShortestNs = 50 * kMillisecondNs;
  if (!settings_.may_be_killed) return kFlushIntervalNs;
  return std::clamp((drained_ns_ - window_.origin_ns) / 20, kShortestNs, kFlushIntervalNs);
}

void Session::flush() {
  next_flush_ns_ = drained_ns_ + flush_interval_ns();
  recorder_.record(capture_.find_renamed_threads());
  for (const capture::CapturedProcess* process : capture_.processes()) stacks_.look_for_jitdump(*process);
  // Write no summary if nothing was read, so that the file of an idle daemon does not grow.
  const bool changed = std::exchange(changed_, false);
  if (!published_) {
    if (changed) writer_.set_summary(summarize());
    writer_.flush();
  } else if (changed) {
    complete_file([] { return false; });
  }
  if (writer_.error()) over_ = true;
}

symbols::Symbolizer::Progress Session::symbolizer_progress(const Impatience& impatient, Progress& display) {
  return [&](size_t named, size_t total) {
    capture_.beat();
    display.update(named, total);
    return !impatient();
  };
}

void Session::publish(const Impatience& impatient) {
  if (!broken_) attempt([&] { complete_file(impatient); });
}

void Session::checkpoint(const Impatience& impatient) {
  publish(impatient);
  published_ = false;
  writer_.follow(first_pid_);
  next_flush_ns_ = monotonic_now_ns() + flush_interval_ns();
}

void Session::complete_file(const Impatience& impatient) {
  recorder_.record(capture_.find_renamed_threads());
  recorder_.write_so_far(drained_ns_);
  if (waits_) waits_->write_so_far(drained_ns_);
  Progress display("symbolizing");
  symbolizer_.catch_up(symbolizer_progress(impatient, display));
  writer_.set_summary(summarize());
  writer_.publish();
  next_flush_ns_ = monotonic_now_ns() + kFlushIntervalNs;
  if (writer_.error()) {
    over_ = true;
    return;
  }
  destination_.commit();
  destination_.install();
  if (!std::exchange(published_, true)) capture_.announce_complete_file();
}

std::optional<std::string> Session::finish(const Impatience& impatient, const Impatience& hurried) {
  writer_.expect_end();
  drained_ns_ = monotonic_now_ns();
  spare_memory_.reset();
  // Each step is worth trying, whatever became of those before it.
  if (!broken_) attempt([this] { end_threads(); });
  capture_.stop_listening();
  attempt([&] {
    Progress display("symbolizing");
    for (std::string& line : symbolizer_.finish(symbolizer_progress(impatient, display)))
      warn(std::move(line));
  });
  attempt([this] { writer_.set_summary(summarize()); });
  attempt([&] { writer_.finish(hurried); });

  std::string failure;
  if (const auto cause = writer_.error()) {
    failure = fmt::format("cannot write {}: {}", destination_.name(), *cause);
  } else if (broken_) {
    failure = fmt::format("the recording stopped early: {}", break_cause_.data());
  } else {
    destination_.commit();
    return std::nullopt;
  }
  const std::string kept = destination_.salvage();
  return destination_.is_regular_file() ? fmt::format("{}; what was written is in {}", failure, kept)
                                        : failure;
}

void Session::end_threads() {
  runtimes_.fetch_maps(capture_, [this] { read_rings(); });
  recorder_.record(capture_.find_renamed_threads());
  capture_.prepare_last_drain();
  read_rings();
  write_exit_time();
}

// The kernel tears a process down after its last record, which takes a sixth of the CPU time of one that runs
// for 4 ms. What wait4 counts beyond the processes' clocks is the sum of that, if no other time is missing.
// Whose it was is unknown, so it goes to the first thread.
void Session::write_exit_time() {
  constexpr uint64_t kExitsThatMatter = 10;
  if (capture_.count_measured_exits() < kExitsThatMatter) return;
  const int64_t exits_ns = recorded_cpu_ns() - capture_.measure_cpu_ns();
  if (exits_ns <= 0 || window_.from_ns != 0) return;
  writer_.append(Sample{window_.profile_time(drained_ns_), exits_ns, 0,
                        stacks_.extend(kNone, Marker::process_exit), kNone, SampleState::kernel});
}

int64_t Session::recorded_cpu_ns() {
  const int64_t measured_ns = capture_.measure_cpu_ns();
  if (!cpu_before_window_ns_) return 0;
  // Only wait4 counts a process's teardown, a killed process's last time, and unprofiled programs.
  const int64_t reaped_ns = window_.from_ns == 0 ? reaped_cpu_ns_ - capture_.paused_cpu_ns() : 0;
  return std::max({measured_ns - *cpu_before_window_ns_, reaped_ns, int64_t{0}});
}

Summary Session::summarize() {
  capture::UnsampledTime unsampled =
      cpu_before_window_ns_ ? capture_.reconciler().unsampled() : capture::UnsampledTime();
  unsampled.subtract(unsampled_before_window_);
  Summary summary{.command = command_,
                  .frequency_hz = settings_.frequency_hz,
                  .wall = waits_.has_value(),
                  .start_unix_ns = start_unix_ns_,
                  .duration_ns = window_.profile_time(drained_ns_),
                  .cpu_ns = recorded_cpu_ns(),
                  .collector_cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                  .unsampled = unsampled.entries(),
                  .warnings = warnings_,
                  .timed_out = timed_out_,
                  .timer_asked = !settings_.task_clock,
                  .jit = settings_.jit};
  capture_.add_to(summary);
  recorder_.add_to(summary);
  if (broken_)
    summary.warnings.push_back(fmt::format("the recording stopped early: {}", break_cause_.data()));
  for (std::string& line : shortage_warnings()) summary.warnings.push_back(std::move(line));
  if (const uint64_t count = shortage_count()) summary.counters[kShortageCounter] = count;
  if (waits_) waits_->add_to(summary);
  if (!cpu_before_window_ns_)
    summary.warnings.emplace_back("the recording ended before its delay had passed");
  if (const unwinding::UnwindChecker* checker = stacks_.checker()) {
    summary.counters["stacks checked against other unwinders"] = checker->report().samples;
    summary.counters["stacks that the check found suspect"] = checker->report().suspect;
  }
  return summary;
}

std::vector<std::string> Session::unwind_check_lines() const {
  return stacks_.checker() != nullptr ? stacks_.checker()->report().lines() : std::vector<std::string>();
}

}  // namespace prof::recording
