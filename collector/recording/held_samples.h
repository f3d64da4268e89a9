#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "collector/profile/row_queue.h"

namespace prof::recording {

// A thread's latest samples, whose weights may still change.
class HeldSamples {
 public:
  void add(uint32_t cost_class, Sample sample);
  // Its weight goes to a sample of the same class: the next, or the last if none follows soon.
  void add_thinned(uint32_t cost_class, int64_t time_ns, int64_t weight_ns);

  // Removes the thinned weight that no sample can take, since its class has none with a stack.
  int64_t take_unplaced_weight();

  // Keeps the last sample, and enough weight to take `paid_ahead_ns` back from.
  void write_settled(RowQueue& rows, int64_t paid_ahead_ns);
  // The thread may never be heard of again, so `paid_ahead_ns` is taken back now. Its next sample gets that.
  void write_all(RowQueue& rows, int64_t paid_ahead_ns);
  // The thread has ended, with this change to its weight. Returns what no sample was left to take.
  int64_t write_last(RowQueue& rows, int64_t change_ns);
  // After write_all(), when stack ids lose their meaning.
  void forget_stacks();

 private:
  // A gain goes to the last sample, and a loss to all in proportion.
  void adjust(int64_t weight_ns);
  void hold(const Sample& sample);
  void settle_thinned(int64_t before_ns);

  std::deque<Sample> samples_;
  int64_t weight_ns_ = 0;
  int64_t taken_back_ns_ = 0;
  // By class: the last sample's stack, with the time and the sum of the thinned ones since.
  std::map<uint32_t, Sample> thinned_;
};

}  // namespace prof::recording
