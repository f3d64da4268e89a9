// How a Session goes from one generation to the next, and the requests that make it.
#include "collector/base/heap.h"
#include "collector/recording/control/client_sinks.h"
#include "collector/recording/session.h"
#include "collector/recording/waiting/dump.h"

namespace prof::recording {
namespace {

// These bound a generation's tables, to about 64 MB and 50 MB.
constexpr size_t kMostStackNodes = 4'000'000;
constexpr size_t kMostLocations = 500'000;
// The history holds at least one whole generation. A large table may serve more rows, since the next
// generation will write much of it again.
constexpr uint64_t kMostRows = 1'000'000;
constexpr uint64_t kMostRowsPerStackNode = 2;
// A JVM installs no code while it writes its map, so short periods do not each ask for one.
constexpr int64_t kMapIntervalNs = 5 * kSecondNs;

}  // namespace

void Session::serve_requests() {
  for (const auto& [client, segments] : control_.take_requests()) {
    if (segments) {
      subscribe(client, *segments);
    } else {
      client->send(ReplyKind::data, dump_with_names());
      client->send(ReplyKind::end);
    }
  }
}

void Session::subscribe(const std::shared_ptr<ControlClient>& client, SegmentRequest request) {
  const auto refuse = [&](const char* why) { client->send(ReplyKind::error, why); };
  const bool wants_past = request.past.count() != 0;
  if (request.wakes && is_delayed_) return refuse("the recording has not begun: its --delay has yet to pass");
  if (request.wakes && wants_past && capture_.is_idle())
    return refuse("the recording is idle, so it has no recent past; use --for");
  if (request.wall && wants_past && !settings_.wall)
    return refuse("the recent past has no waiting time; use --for, or record with --wall");
  request.wall = request.wall || settings_.wall;
  if (request.period.count() != 0)
    request.period = std::max<std::chrono::nanoseconds>(request.period, kShortestRotation);
  schedule_.add({request, sinks_for(client), [client] { return client->has_left(); }});
}

// A thread that runs has a stack only from its last sample.
void Session::sample_for_a_moment() {
  constexpr std::chrono::nanoseconds kMoment{3 * shared::kStandbyIntervalNs};
  schedule_.add({{.length = kMoment}});
  change_generation();
  std::this_thread::sleep_for(kMoment);
  read_rings();
}

std::string Session::dump_with_names() {
  if (capture_.is_idle() && !is_delayed_) sample_for_a_moment();
  runtimes_.fetch_maps(capture_, [this] { read_rings(); });
  return dump_threads(capture_, recorder_, stacks_, symbolizer_);
}

bool Session::is_generation_full() const {
  const size_t nodes = stacks_.node_count();
  return nodes - first_tables_.nodes > kMostStackNodes ||
         symbolizer_.location_count() - first_tables_.locations > kMostLocations ||
         rows_in_generation_ > std::max(kMostRows, kMostRowsPerStackNode * nodes);
}

void Session::change_generation() {
  if (generation_ == 0) map_large_blocks_apart();
  const bool was_sampled = !capture_.is_idle();
  const bool is_routine = drained_ns_ - window_.origin_ns < schedule_.next_change_ns();
  if (was_sampled && (!is_routine || drained_ns_ - maps_fetched_ns_ >= kMapIntervalNs)) {
    runtimes_.fetch_maps(capture_, [this] { read_rings(); });
    maps_fetched_ns_ = drained_ns_;
  }
  // This finds the time of threads that are still dormant.
  if (was_sampled && settings_.idle && !is_routine) capture_.take_census();
  recorder_.record(capture_.find_renamed_threads());
  write_so_far(ProfileRecorder::Threads::all);
  Reading reading = take_reading();
  send_rows(rows_.take_last(), reading);
  schedule_.end_generation(boundary(), was_sampled, !settings_.idle);
  recorder_.end_generation([this, generation = generation_] {
    output_.add_last_names({generation, names_.take()}, symbolizer_.warnings_so_far());
  });
  ++generation_;
  begin_generation(!settings_.idle || schedule_.wants_samples(), std::move(reading));
}

void Session::begin_generation(bool sampled, Reading reading) {
  if (sampled && capture_.is_idle()) {
    recorder_.record(capture_.find_renamed_threads(true));
    drained_ns_ = monotonic_now_ns();
    capture_.set_idle(false);
    reading = take_reading();
  }
  capture_.set_idle(!sampled);
  first_reading_ = sampled && !is_delayed_ ? std::optional(reading) : std::nullopt;
  recorder_.begin_generation(drained_ns_, sampled);
  if (!sampled || !(settings_.wall || schedule_.wants_waits())) {
    waits_.reset();
  } else if (waits_) {
    waits_->begin_generation();
  } else {
    waits_.emplace(capture_, recorder_, stacks_, rows_);
  }

  const SegmentSchedule::Boundary now = boundary();
  output_.begin_generation(generation_, now.time_ns, sampled);
  schedule_.begin_generation(now, sampled && !is_delayed_);
  send_rows(rows_.take(), reading);
  rows_in_generation_ = 0;
  first_tables_ = {stacks_.node_count(), symbolizer_.location_count()};
  next_flush_ns_ = drained_ns_ + flush_interval_ns();
}

SegmentSchedule::Boundary Session::boundary() {
  // A file keeps microseconds, and one segment is to begin exactly where the last has ended.
  constexpr int64_t kMicrosecondNs = 1000;
  const int64_t time_ns =
      (window_.profile_time(drained_ns_) + kMicrosecondNs - 1) / kMicrosecondNs * kMicrosecondNs;
  // The calendar is followed only when it has been set, or the machine has slept.
  const int64_t start_unix_ns = read_clock_ns(CLOCK_REALTIME) - (monotonic_now_ns() - window_.origin_ns);
  if (std::abs(start_unix_ns - start_unix_ns_) > 10 * kSecondNs) start_unix_ns_ = start_unix_ns;
  return {generation_, time_ns, start_unix_ns_ + time_ns};
}

}  // namespace prof::recording
