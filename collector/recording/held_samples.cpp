#include "collector/recording/held_samples.h"

#include <algorithm>
#include <utility>

#include "collector/capture/record_parser.h"

namespace prof::recording {
namespace {

// Thinned weight goes to the last sample of its class after this long: the next is likely to be in other
// code.
constexpr int64_t kEndOfSpellNs = 100'000'000;
// This bounds the memory that a program can make us use.
constexpr size_t kMostHeldSamples = 4096;

}  // namespace

void HeldSamples::add(uint32_t cost_class, Sample sample) {
  settle_thinned(sample.time_ns - kEndOfSpellNs);
  Sample& thinned = thinned_[cost_class];
  sample.value += thinned.value + std::exchange(taken_back_ns_, 0);
  thinned = sample;
  thinned.value = 0;
  hold(sample);
}

void HeldSamples::add_thinned(uint32_t cost_class, int64_t time_ns, int64_t weight_ns) {
  Sample& thinned = thinned_[cost_class];
  thinned.time_ns = time_ns;
  thinned.value = capture::add_cpu_time(thinned.value, weight_ns);
}

int64_t HeldSamples::take_unplaced_weight() {
  int64_t weight_ns = 0;
  for (auto& [cost_class, thinned] : thinned_) {
    if (thinned.stack == kNone) weight_ns += std::exchange(thinned.value, 0);
  }
  return weight_ns;
}

void HeldSamples::hold(const Sample& sample) {
  samples_.push_back(sample);
  weight_ns_ += sample.value;
}

void HeldSamples::settle_thinned(int64_t before_ns) {
  for (auto& [cost_class, thinned] : thinned_) {
    if (thinned.value == 0 || thinned.stack == kNone || thinned.time_ns >= before_ns) continue;
    hold(thinned);
    thinned.value = 0;
  }
}

void HeldSamples::adjust(int64_t weight_ns) {
  settle_thinned(INT64_MAX);
  if (samples_.empty()) return;
  if (weight_ns >= 0) {
    samples_.back().value += weight_ns;
  } else {
    const double kept =
        1 + static_cast<double>(weight_ns) / static_cast<double>(std::max<int64_t>(weight_ns_, 1));
    for (Sample& sample : samples_)
      sample.value = std::max<int64_t>(static_cast<int64_t>(static_cast<double>(sample.value) * kept), 1);
  }
  weight_ns_ = 0;
  for (const Sample& sample : samples_) weight_ns_ += sample.value;
}

void HeldSamples::write_settled(RowQueue& rows, int64_t paid_ahead_ns) {
  while (samples_.size() > kMostHeldSamples ||
         (samples_.size() > 1 && weight_ns_ - samples_.front().value >= 2 * paid_ahead_ns)) {
    rows.append(samples_.front());
    weight_ns_ -= samples_.front().value;
    samples_.pop_front();
  }
}

void HeldSamples::write_all(RowQueue& rows, int64_t paid_ahead_ns) {
  settle_thinned(INT64_MAX);
  const int64_t held_ns = weight_ns_;
  adjust(-paid_ahead_ns);
  taken_back_ns_ += held_ns - weight_ns_;
  for (const Sample& sample : std::exchange(samples_, {})) rows.append(sample);
  weight_ns_ = 0;
}

int64_t HeldSamples::write_last(RowQueue& rows, int64_t change_ns) {
  change_ns += std::exchange(taken_back_ns_, 0);
  adjust(change_ns);
  if (samples_.empty()) return change_ns;
  write_all(rows, 0);
  return 0;
}

void HeldSamples::forget_stacks() {
  for (auto& [cost_class, thinned] : thinned_) thinned.stack = kNone;
}

}  // namespace prof::recording
