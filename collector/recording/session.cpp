// The steps of a recording. Its generations and requests are in session_generations.cpp, and what it adds up
// to is in session_totals.cpp.
#include "collector/recording/session.h"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <random>

#include "collector/base/allowance.h"
#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/shortage.h"

namespace prof::recording {
namespace {

// With the waits for a drain and for names, a killed collector loses under a second. A shorter interval would
// add chunks, and their overhead, to the file.
constexpr int64_t kFlushIntervalNs = 750 * kMillisecondNs;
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

// Most of the CPUs are left to the program. More than eight threads would wait for the stack table's lock.
size_t most_drain_threads() {
  const size_t cpus = usable_cpus();
  return std::min(cpus, std::clamp<size_t>(cpus / 4, 2, 8));
}

uint64_t new_recording_id() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
}

}  // namespace

Session::Session(capture::Listener listener, const RecordSettings& settings, Destination& destination,
                 capture::FirstProcess first, std::vector<std::string> command)
    : settings_(settings),
      command_(std::move(command)),
      window_(window_from_now(settings)),
      start_unix_ns_(read_clock_ns(CLOCK_REALTIME)),
      recording_id_(new_recording_id()),
      storage_(destination, settings, first),
      control_(listener.session().name),
      symbolizer_(names_, settings.symbols, settings.heap),
      stacks_(rows_, symbolizer_, settings.check_unwinding),
      capture_(std::move(listener), capture::SamplingRate::on_this_machine(settings.frequency_hz),
               settings.task_clock, std::move(first)),
      recorder_(capture_, stacks_, rows_, window_, settings),
      runtimes_(settings.jit),
      drained_ns_(window_.origin_ns),
      swept_ns_(window_.origin_ns),
      next_flush_ns_(window_.origin_ns + flush_interval_ns()),
      is_delayed_(window_.from_ns != 0) {
  if (settings.drain_threads != 0) {
    capture_.allow_threads(settings.drain_threads, settings.drain_threads);
  } else {
    capture_.allow_threads(1, most_drain_threads());
  }
  recorder_.observe([this](const capture::Event& event) { runtimes_.follow(event); });
  if (std::optional<Subscription> own = storage_.subscription()) schedule_.add(std::move(*own));
  begin_generation(!settings.idle, take_reading());
  if (first_reading_) first_reading_.emplace();  // what came before the session counts too
  output_.write_now(Sink::Stage::growing, Sink::Stage::growing);
  if (const auto failure = storage_.failure()) throw Error(*failure);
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
  const int64_t boundary_ns = window_.origin_ns + std::min(schedule_.next_boundary_ns(), INT64_MAX / 2);
  const int64_t due_ns =
      std::min({capture_.next_drain_ns(), is_delayed_ ? window_.from_ns : window_.until_ns, boundary_ns});
  std::array<pollfd, 4> sources{{{capture_.wake_descriptor(), POLLIN, 0},
                                 {first_fd, POLLIN, 0},
                                 {second_fd, POLLIN, 0},
                                 {control_.descriptor(), POLLIN, 0}}};
  for (int64_t wake_ns = INT64_MIN; wake_ns < due_ns;) {
    wake_ns = waits_ ? std::min(waits_->poll(monotonic_now_ns()), due_ns) : due_ns;
    const timespec timeout{0, std::max<int64_t>(0, wake_ns - monotonic_now_ns())};
    if (ppoll(sources.data(), sources.size(), &timeout, nullptr) != 0) break;
  }
  has_requests_ = sources.back().revents != 0;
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
  for (capture::Round round; !(round = capture_.next_round()).readers.empty();) recorder_.record(round);
  if (settings_.heap && recorder_.record_heap(monotonic_now_ns())) changed_ = true;
  capture::Events endings = capture_.end_drain();
  if (waits_) waits_->follow(endings);
  recorder_.record(std::move(endings));
  if (capture_.read_anything() || waits_) changed_ = true;
}

void Session::do_periodic_work() {
  if (is_delayed_ && drained_ns_ >= window_.from_ns) {
    is_delayed_ = false;
    if (!capture_.is_idle()) first_reading_.emplace(take_reading()).totals.summary.unprofiled.clear();
    change_generation();
  }
  if (drained_ns_ >= window_.until_ns) over_ = true;
  recorder_.record(capture_.read_memory());
  if (std::exchange(has_requests_, false)) serve_requests();
  if (!over_ && (drained_ns_ - window_.origin_ns >= schedule_.next_boundary_ns() || is_generation_full()))
    change_generation();
  if (drained_ns_ >= next_flush_ns_) flush();
  if (drained_ns_ - swept_ns_ >= kSweepIntervalNs)
    stacks_.forget_old_mappings(std::exchange(swept_ns_, drained_ns_), capture_.possible_fork_parents());
  runtimes_.tend(capture_, symbolizer_);
  if (storage_.ends_recording()) over_ = true;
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
  if (capture_.is_idle()) return;
  for (const capture::CapturedProcess* process : capture_.processes()) stacks_.look_for_jitdump(*process);
  recorder_.record(capture_.find_renamed_threads());
  // Send no totals if nothing was read, so that the file of a daemon that sleeps does not grow.
  const bool changed = std::exchange(changed_, false);
  if (changed && published_) write_so_far(ProfileRecorder::Threads::active);
  if (changed) send_rows(rows_.take(), take_reading());
  symbolizer_.afterwards(
      [this, generation = generation_] {
        output_.add_names({generation, names_.take()});
      },
      changed ? symbols::Symbolizer::Urgency::now : symbols::Symbolizer::Urgency::batched);
}

void Session::send_rows(Chunk rows, const Reading& reading) {
  // The history keeps the totals too, in about the space of this many samples.
  constexpr size_t kRowsForTotals = 256;
  rows_in_generation_ += kRowsForTotals + rows.samples.size() + rows.spans.size() + rows.threads.size() +
                         rows.processes.size() + rows.label_sets.size() + rows.heap.size() +
                         rows.resident.size();
  output_.add_activity({generation_, std::move(rows), totals_of_generation(reading), boundary().time_ns});
}

void Session::write_so_far(ProfileRecorder::Threads which) {
  recorder_.write_so_far(drained_ns_, which);
  if (waits_) waits_->write_so_far(drained_ns_);
}

symbols::Symbolizer::Progress Session::symbolizer_progress(const Impatience& impatient, Progress& display) {
  return [&](size_t named, size_t total) {
    capture_.beat();
    display.update(named, total);
    return !impatient();
  };
}

void Session::publish(const Impatience& impatient) {
  if (!broken_) attempt([&] { complete_file(impatient, Sink::Stage::complete); });
  published_ = true;
}

void Session::checkpoint(const Impatience& impatient) {
  if (!broken_) attempt([&] { complete_file(impatient, Sink::Stage::growing); });
  storage_.follow_first_process();
}

void Session::complete_file(const Impatience& impatient, Sink::Stage later_stage) {
  write_so_far(ProfileRecorder::Threads::all);
  changed_ = true;
  flush();
  Progress display("symbolizing");
  const auto progress = symbolizer_progress(impatient, display);
  symbolizer_.catch_up([&](size_t named, size_t total) {
    read_rings();
    return progress(named, total);
  });
  output_.write_now(Sink::Stage::complete, later_stage);
  next_flush_ns_ = monotonic_now_ns() + flush_interval_ns();
  over_ = over_ || storage_.ends_recording();
  if (over_) return;
  storage_.commit();
  capture_.announce_complete_file();
}

std::optional<std::string> Session::finish(const Impatience& impatient, const Impatience& hurried) {
  storage_.expect_end();
  drained_ns_ = monotonic_now_ns();
  spare_memory_.reset();
  // Each step is worth trying, whatever became of those before it.
  if (!broken_) attempt([this] { end_threads(); });
  capture_.stop_listening();
  std::vector<std::string> name_warnings;
  attempt([&] {
    Progress display("symbolizing");
    name_warnings = symbolizer_.finish(symbolizer_progress(impatient, display));
  });
  attempt([this] {
    if (is_delayed_) warn("the recording ended before its delay had passed");
    send_rows(rows_.take(), take_reading());
  });
  attempt([&] { output_.add_last_names({generation_, names_.take()}, std::move(name_warnings)); });
  schedule_.clear();
  output_.stop();
  std::optional<std::string> failure;
  if (broken_) failure = fmt::format("the recording stopped early: {}", break_cause_.data());
  failure = storage_.finish(hurried, std::move(failure));
  control_.close();
  return failure;
}

void Session::end_threads() {
  if (!capture_.is_idle()) runtimes_.fetch_maps(capture_, [this] { read_rings(); });
  recorder_.record(capture_.find_renamed_threads());
  capture_.prepare_last_drain();
  read_rings();
  write_exit_time();
}

std::vector<std::string> Session::unwind_check_lines() const {
  return stacks_.checker() != nullptr ? stacks_.checker()->report().lines() : std::vector<std::string>();
}

}  // namespace prof::recording
