#include "collector/capture/drain_load.h"

#include <algorithm>
#include <utility>

#include "collector/base/clock.h"
#include "preload/shared/shedding.h"

namespace prof::capture {
namespace {

// A ring that fills while the collector sleeps as planned tells of large samples, not of a slow collector.
constexpr int64_t kLateNs = 10 * kMillisecondNs;

// A rise is growth by kRiseStep to at least kCrowdedFill.
constexpr double kCrowdedFill = 1.0 / 4;
constexpr double kRiseStep = 1.0 / 16;
// A ring that is nearly full cannot rise, so it counts when some rounds have gained next to nothing on it.
constexpr double kNearlyFullFill = 3.0 / 4;
constexpr int kRoundsToGain = 8;
// The first rise may be a stall. The second brings all threads, and is enough if the ring has overflowed.
constexpr int kRisesBeforeShedding = 3;
constexpr double kOverflowFill = 0.95;

constexpr int64_t kThreadsWindowNs = 100 * kMillisecondNs;
constexpr double kBusyShare = 0.75;

// A step back may double the work and the fill, which must still leave room.
constexpr int64_t kRecoveryWindowNs = kSecondNs;
constexpr double kRoomyShare = 0.35;
constexpr double kRoomyFill = kCrowdedFill / 2;

}  // namespace

double DrainLoad::BusyWindow::add(int64_t now_ns, int64_t more_busy_ns, int64_t length_ns) {
  if (start_ns == 0) start_ns = now_ns - more_busy_ns;
  busy_ns += more_busy_ns;
  const int64_t elapsed_ns = now_ns - start_ns;
  if (elapsed_ns < length_ns) return -1;
  start_ns = now_ns;
  return static_cast<double>(std::exchange(busy_ns, 0)) / static_cast<double>(elapsed_ns);
}

void DrainLoad::note_round(const Backlog& backlog) {
  const double fill = backlog.overdue_ns >= kLateNs ? backlog.fill : 0;
  peak_ = std::max(peak_, fill);
  if (!has_risen(fill)) return;
  rises_ = std::min(rises_ + (rises_ != 0 && fill >= kOverflowFill ? 2 : 1), kRisesBeforeShedding);
  if (rises_ > 1) threads_ = most_threads_;
  if (rises_ < kRisesBeforeShedding) return;
  // The less room is left, the larger the step.
  const uint32_t step = fill < 0.5 ? 1 : fill < kNearlyFullFill ? 2 : 3;
  shedding_ = std::min(shedding_ + step, shared::kMostShedding);
}

bool DrainLoad::has_risen(double fill) {
  full_rounds_ = fill >= kNearlyFullFill ? full_rounds_ + 1 : 0;
  const bool is_stuck = full_rounds_ >= kRoundsToGain && fill > plateau_ - kRiseStep / 2;
  const bool has_risen = is_stuck || (fill >= kCrowdedFill && fill >= trough_ + kRiseStep);
  trough_ = has_risen ? fill : std::min(trough_, fill);
  if (has_risen || full_rounds_ >= kRoundsToGain) full_rounds_ = 0;
  if (full_rounds_ == 0) plateau_ = fill;
  return has_risen;
}

void DrainLoad::note_drain(int64_t now_ns, int64_t busy_ns) {
  if (const double share = short_window_.add(now_ns, busy_ns, kThreadsWindowNs); share >= 0)
    adjust_threads(share);
  if (const double share = long_window_.add(now_ns, busy_ns, kRecoveryWindowNs); share >= 0) recover(share);
}

void DrainLoad::adjust_threads(double busy_share) {
  const bool is_busy = busy_share > kBusyShare;
  const auto threads = static_cast<double>(threads_);
  // A stall makes only one window busy, however long it lasts.
  if (std::exchange(was_busy_, is_busy) && is_busy) {
    threads_ = std::min(2 * threads_, most_threads_);
  } else if (rises_ < 2 && threads_ > least_threads_ && busy_share * threads < kRoomyShare * (threads - 1)) {
    --threads_;
  }
}

void DrainLoad::recover(double busy_share) {
  if (std::exchange(peak_, 0) >= kRoomyFill) return;
  if (shedding_ == 0) {
    rises_ = 0;
  } else if (busy_share < kRoomyShare) {
    --shedding_;
  }
}

}  // namespace prof::capture
