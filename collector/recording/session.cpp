#include "collector/recording/session.h"

#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "collector/base/error.h"
#include "collector/base/shortage.h"
#include "collector/base/text.h"
#include "collector/capture/process_files.h"
#include "collector/capture/seccomp_trial.h"
#include "collector/capture/system_clocks.h"
#include "collector/recording/dump.h"

namespace prof {
namespace {

// What a killed collector loses, against a chunk's overhead in the file.
constexpr int64_t kFlushIntervalNs = kSecondNs;
// A program that loads and deletes libraries in a loop has those of two such intervals held open.
constexpr int64_t kSweepIntervalNs = 30 * kMillisecondNs;
// While the first thread waits for its task clock.
constexpr int64_t kClockStartPollNs = 2 * kMillisecondNs;

RecordingWindow window_from_now(const RecordSettings& settings) {
  const auto capped = [](std::chrono::nanoseconds time) { return std::min(time.count(), int64_t{1} << 58); };
  RecordingWindow window{.origin_ns = monotonic_now_ns()};
  // The first process may have been sampled before the collector was ready.
  if (settings.delay.count() > 0) window.from_ns = window.origin_ns + capped(settings.delay);
  if (settings.duration)
    window.until_ns = std::max(window.from_ns, window.origin_ns) + capped(*settings.duration);
  return window;
}

}  // namespace

std::string session_variable(const Listener& listener, const RecordSettings& settings) {
  shared::Session session = listener.session();
  const SamplingRate rate = SamplingRate::on_this_machine(settings.frequency_hz);
  session.timer_interval_ns = rate.timer_interval_ns();
  session.period_ns = static_cast<uint64_t>(rate.period_ns);
  session.tick_ns = static_cast<uint64_t>(rate.tick_ns);
  session.tried_filters = count_tried_filters();
  session.flags = shared::kAllowReading;
  if (settings.restore_preload) session.flags |= shared::kRestorePreload;
  char text[shared::kSessionTextLength + 1];
  shared::format_session(session, text);
  return text;
}

Session::Session(Listener listener, const RecordSettings& settings, Destination& destination,
                 FirstProcess first)
    : settings_(settings),
      destination_(destination),
      command_(std::move(first.command)),
      window_(window_from_now(settings)),
      start_unix_ns_(read_clock_ns(CLOCK_REALTIME)),
      writer_(destination.take_file(), ProfileWriter::SlowReader::buffer),
      symbolizer_(writer_, settings.symbols),
      stacks_(writer_, symbolizer_, modules_, settings.check_unwinding,
              [this](RecordedProcess& process) { recorder_.catch_up(process); }),
      profile_recorder_(writer_, symbolizer_, modules_, stacks_, window_),
      recorder_(std::move(listener), SamplingRate::on_this_machine(settings.frequency_hz),
                settings.task_clock, profile_recorder_),
      pace_(settings.frequency_hz),
      dumps_(recorder_.listener().session().name),
      drained_ns_(window_.origin_ns),
      swept_ns_(window_.origin_ns),
      next_flush_ns_(window_.origin_ns + kFlushIntervalNs) {
  MetricId id = 0;
  for (const Metric& metric : time_metrics(settings.wall)) writer_.put(id++, metric);
  if (window_.from_ns == 0) cpu_before_window_ns_ = 0;
  if (settings.wall)
    waits_.emplace(writer_, stacks_, profile_recorder_, SamplingRate::on_this_machine(settings.frequency_hz));
  recorder_.expect_program(first.pid, std::move(first.path), first.obstacle);
  writer_.set_summary(summarize());
  writer_.flush();
  if (const auto cause = writer_.error())
    throw Error(fmt::format("cannot write {}: {}", settings.output, *cause));
}

void Session::fail(const std::exception& failure) noexcept {
  over_ = true;
  if (std::exchange(broken_, true)) return;
  spare_memory_.reset();
  std::string_view(cause_of(failure)).copy(break_cause_.data(), break_cause_.size() - 1);
}

// Running out of memory, say, must cost neither what was recorded nor the program's exit status.
template <class Step>
void Session::attempt(Step step) noexcept {
  try {
    step();
  } catch (const std::exception& failure) {
    fail(failure);
  }
}

bool Session::wait(int first_fd, int second_fd) {
  bool readable = true;
  if (!broken_) attempt([&] { readable = sleep_until_due(first_fd, second_fd); });
  return readable;
}

bool Session::sleep_until_due(int first_fd, int second_fd) {
  const int64_t now_ns = monotonic_now_ns();
  int64_t due_ns = drained_ns_ + (recorder_.clocks().starting() ? kClockStartPollNs : pace_.interval_ns());
  due_ns = std::min(due_ns, cpu_before_window_ns_ ? window_.until_ns : window_.from_ns);
  const int socket = pace_.wakes_for_connections(now_ns) ? recorder_.listener().socket().get() : -1;
  std::array<pollfd, 4> sources{
      {{socket, POLLIN, 0}, {first_fd, POLLIN, 0}, {second_fd, POLLIN, 0}, {dumps_.descriptor(), POLLIN, 0}}};
  for (int64_t wake_ns = INT64_MIN; wake_ns < due_ns;) {
    wake_ns = waits_ ? std::min(waits_->glance(monotonic_now_ns()), due_ns) : due_ns;
    const timespec timeout{0, std::max<int64_t>(0, wake_ns - monotonic_now_ns())};
    if (ppoll(sources.data(), sources.size(), &timeout, nullptr) != 0) break;
  }
  dump_requested_ = sources.back().revents != 0;
  if (sources[0].revents != 0) pace_.note_connection_wake(now_ns);
  return sources[1].revents != 0;
}

void Session::drain() {
  if (!broken_) attempt([this] { read_rings(); });
}

void Session::read_rings() {
  drained_ns_ = monotonic_now_ns();
  const DrainActivity activity = recorder_.drain();
  pace_.note_drain(drained_ns_, activity);
  if (activity.samples != 0 || activity.events != 0 || waits_) changed_ = true;
  recorder_.beat();
  if (!cpu_before_window_ns_ && drained_ns_ >= window_.from_ns) {
    cpu_before_window_ns_ = recorder_.measure_cpu_ns();
    unsampled_before_window_ = recorder_.unsampled();
  }
  if (drained_ns_ >= window_.until_ns) over_ = true;
  if (drained_ns_ >= next_flush_ns_) flush();
  if (drained_ns_ - swept_ns_ >= kSweepIntervalNs) {
    stacks_.close_unmapped_files(recorder_, std::exchange(swept_ns_, drained_ns_));
    look_for_late_variables();
  }
  if (waits_) waits_->follow(recorder_);
  if (std::exchange(dump_requested_, false))
    dumps_.serve([this] { return dump_threads(recorder_, stacks_, symbolizer_, profile_recorder_); });
}

// Only programs that live until a sweep are looked at, so short ones cost nothing.
void Session::look_for_late_variables() {
  const ProcessId first_new = next_unread_environment_;
  for (const RecordedProcess* process : recorder_.processes()) {
    if (process->id == kNone || process->id < first_new) continue;
    next_unread_environment_ = std::max(next_unread_environment_, process->id + 1);
    const bool is_fork = process->number != 0;
    if (is_fork || process->proc_id == 0 || process->gone) continue;
    for (const std::string& name : variables_set_later(read_process_file(process->proc_id, "environ"))) {
      if (!late_variables_.insert(name).second) continue;
      warn(fmt::format("{} had no effect: it was set for {}, inside a recording that had already started",
                       name, base_name(process->path)));
    }
  }
}

std::string Session::dump() {
  std::string text;
  if (!broken_) attempt([&] { text = dump_threads(recorder_, stacks_, symbolizer_, profile_recorder_); });
  return text;
}

void Session::flush() {
  next_flush_ns_ = drained_ns_ + kFlushIntervalNs;
  recorder_.for_each_thread([this](RecordedThread& thread) { profile_recorder_.refresh_name(thread); });
  for (RecordedProcess* process : recorder_.processes()) stacks_.look_for_jitdump(*process);
  // The file of an idle daemon does not grow.
  const bool changed = std::exchange(changed_, false);
  if (!published_) {
    if (changed) writer_.set_summary(summarize());
    writer_.flush();
  } else if (changed) {
    complete_file([] { return false; });
  }
  if (writer_.error()) over_ = true;
}

Symbolizer::Progress Session::naming_progress(const Impatience& impatient, Progress& display) {
  return [&](size_t named, size_t total) {
    recorder_.beat();
    display.update(named, total);
    return !impatient();
  };
}

void Session::publish(const Impatience& impatient) {
  if (!broken_) attempt([&] { complete_file(impatient); });
}

void Session::complete_file(const Impatience& impatient) {
  recorder_.for_each_thread(
      [this](RecordedThread& thread) { profile_recorder_.write_so_far(thread, drained_ns_); });
  Progress display("naming");
  symbolizer_.catch_up(naming_progress(impatient, display));
  writer_.set_summary(summarize());
  writer_.publish();
  next_flush_ns_ = monotonic_now_ns() + kFlushIntervalNs;
  if (writer_.error()) {
    over_ = true;
    return;
  }
  destination_.commit();
  destination_.install();
  if (!std::exchange(published_, true)) recorder_.announce_complete_file();
}

std::optional<std::string> Session::finish(const Impatience& impatient, const Impatience& hurried) {
  drained_ns_ = monotonic_now_ns();
  spare_memory_.reset();
  // Each step is worth trying, whatever became of those before it.
  if (!broken_) attempt([this] { end_threads(); });
  recorder_.stop_listening();
  attempt([&] {
    Progress display("naming");
    for (std::string& line : symbolizer_.finish(naming_progress(impatient, display))) warn(std::move(line));
  });
  attempt([this] { writer_.set_summary(summarize()); });
  attempt([&] { writer_.finish(hurried); });

  std::string failure;
  if (const auto cause = writer_.error()) {
    failure = fmt::format("cannot write {}: {}", settings_.output, *cause);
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
  recorder_.for_each_thread([this](RecordedThread& thread) { profile_recorder_.refresh_name(thread); });
  recorder_.finish();
  write_exit_time();
}

// The kernel takes a process apart after its last record, which is a sixth of one that runs for 4 ms. wait4
// gives the sum, if nothing else is missing. It goes to the first thread, since no more is known.
void Session::write_exit_time() {
  constexpr uint64_t kExitsThatMatter = 10;
  const ProcessEndings& endings = recorder_.endings();
  if (endings.announced < kExitsThatMatter || endings.abrupt != 0 || !recorder_.unprofiled().empty() ||
      recorder_.has_met_foreign_children())
    return;
  const int64_t exits_ns = recorded_cpu_ns() - recorder_.measure_cpu_ns();
  if (exits_ns <= 0 || window_.from_ns != 0) return;
  writer_.append(Sample{window_.profile_time(drained_ns_), exits_ns, 0,
                        stacks_.extend(kNone, Marker::process_exit), kNone, SampleState::kernel});
}

int64_t Session::recorded_cpu_ns() {
  const int64_t measured_ns = recorder_.measure_cpu_ns();
  if (!cpu_before_window_ns_) return 0;
  // Only wait4 knows what a process used in dying, or before it was killed, or without our library.
  const int64_t reaped_ns = window_.from_ns == 0 ? reaped_cpu_ns_ - recorder_.paused_cpu_ns() : 0;
  return std::max({measured_ns - *cpu_before_window_ns_, reaped_ns, int64_t{0}});
}

Summary Session::summarize() {
  Losses losses = recorder_.losses();
  losses.count("milliseconds of CPU time while paused",
               static_cast<uint64_t>(recorder_.paused_cpu_ns() / kMillisecondNs));
  UnsampledTime unsampled = cpu_before_window_ns_ ? recorder_.unsampled() : UnsampledTime();
  unsampled.subtract(unsampled_before_window_);
  Summary summary{.command = command_.empty() ? profile_recorder_.first_command() : command_,
                  .clock = recorder_.clocks().name(),
                  .frequency_hz = settings_.frequency_hz,
                  .wall = settings_.wall,
                  .start_unix_ns = start_unix_ns_,
                  .duration_ns = window_.profile_time(drained_ns_),
                  .cpu_ns = recorded_cpu_ns(),
                  .collector_cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                  .lost = std::move(losses.samples),
                  .truncated = profile_recorder_.truncated(),
                  .counters = std::move(losses.others),
                  .unprofiled = recorder_.unprofiled(),
                  .unsampled = unsampled.entries(),
                  .warnings = warnings_};
  if (std::string line = warn_of_interrupting_timers(); !line.empty())
    summary.warnings.push_back(std::move(line));
  if (recorder_.listener().overflows() != 0)
    summary.warnings.emplace_back(
        "the collector was stopped or fell behind, and programs that started meanwhile could not join");
  profile_recorder_.add_to(summary);
  if (const std::string refusal = recorder_.clocks().refusal(); !refusal.empty()) {
    summary.warnings.push_back("sampled with the CPU timer alone: " + refusal);
  }
  if (broken_)
    summary.warnings.push_back(fmt::format("the recording stopped early: {}", break_cause_.data()));
  for (std::string& line : shortage_warnings()) summary.warnings.push_back(std::move(line));
  if (const uint64_t count = shortage_count()) summary.counters[kShortageCounter] = count;
  if (waits_) waits_->add_to(summary, recorder_);
  if (!cpu_before_window_ns_)
    summary.warnings.emplace_back("the recording ended before its delay had passed");
  if (const UnwindChecker* checker = stacks_.checker()) {
    summary.counters["stacks checked against other unwinders"] = checker->report().samples;
    summary.counters["stacks that the check found suspect"] = checker->report().suspect;
  }
  return summary;
}

std::vector<std::string> Session::unwind_check_lines() const {
  return stacks_.checker() != nullptr ? stacks_.checker()->report().lines() : std::vector<std::string>();
}

}  // namespace prof
