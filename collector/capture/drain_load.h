#pragma once

#include <cstddef>
#include <cstdint>

namespace prof::capture {

// The rings as a round of a drain finds them.
struct Backlog {
  int64_t overdue_ns = 0;  // since the drain should have begun
  double fill = 0;         // of the fullest ring, from 0 to 1
};

// Decides how many threads drain the rings and, when that is not enough, how many samples the program's
// threads leave out. A stall makes a ring rise once, and overload again and again.
class DrainLoad {
 public:
  explicit DrainLoad(size_t least_threads = 1, size_t most_threads = 1)
      : least_threads_(least_threads), most_threads_(most_threads), threads_(least_threads) {}

  void note_round(const Backlog& backlog);
  // After each drain, with the time that its rounds took.
  void note_drain(int64_t now_ns, int64_t busy_ns);

  size_t threads() const { return threads_; }
  // One sample in 2 to this power is to be taken.
  uint32_t shedding() const { return shedding_; }

 private:
  // The share of a stretch of time that went to rounds.
  struct BusyWindow {
    int64_t start_ns = 0;
    int64_t busy_ns = 0;

    // Negative until the window is `length_ns` long. It then starts again.
    double add(int64_t now_ns, int64_t more_busy_ns, int64_t length_ns);
  };

  bool has_risen(double fill);
  void adjust_threads(double busy_share);
  void recover(double busy_share);

  size_t least_threads_;
  size_t most_threads_;
  size_t threads_;
  uint32_t shedding_ = 0;

  int rises_ = 0;
  double trough_ = 0;    // the lowest fill since the last rise
  double plateau_ = 0;   // the fill when `full_rounds_` was 0
  int full_rounds_ = 0;  // in a row

  BusyWindow short_window_;
  bool was_busy_ = false;  // in the last of those
  BusyWindow long_window_;
  double peak_ = 0;  // the highest fill in this one
};

}  // namespace prof::capture
