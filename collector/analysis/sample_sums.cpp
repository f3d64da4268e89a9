#include "collector/analysis/sample_sums.h"

#include <bit>
#include <utility>

namespace prof::analysis {

void StackSums::add(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    std::vector<int64_t>& sums = sample.state == SampleState::waiting ? waiting_ : rest_;
    if (sums.empty()) sums.assign(stacks_, kUnused);
    sums[sample.stack] = std::max<int64_t>(sums[sample.stack], 0) + sample.value;
  }
}

std::vector<Sample> StackSums::samples() const {
  std::vector<Sample> samples;
  samples.reserve(waiting_.size() + rest_.size() - std::ranges::count(waiting_, kUnused) -
                  std::ranges::count(rest_, kUnused));
  for (StackId stack = 0; stack < stacks_; ++stack) {
    if (!rest_.empty() && rest_[stack] != kUnused) samples.push_back({0, rest_[stack], 0, stack});
    if (!waiting_.empty() && waiting_[stack] != kUnused)
      samples.push_back({0, waiting_[stack], 0, stack, kNone, SampleState::waiting});
  }
  return samples;
}

size_t OriginSums::first_slot(const Origin& origin) const {
  const uint64_t hash = (uint64_t{origin.thread} << 32U | origin.stack) * 0x9e3779b97f4a7c15U ^
                        uint64_t { origin.labels } * 0xc2b2ae3d27d4eb4fU;
  return (hash ^ hash >> 32U) * 0x9e3779b97f4a7c15U >> (64 - std::countr_zero(slots_.size()));
}

OriginSums::Sum& OriginSums::slot_for(const Origin& origin) {
  for (size_t index = first_slot(origin);; index = (index + 1) & (slots_.size() - 1)) {
    if (slots_[index].origin == origin || slots_[index].count == 0) return slots_[index];
  }
}

void OriginSums::add_block(std::span<const Sample> samples, std::span<const Origin> origins) {
  if (4 * (used_ + kBlock) > 3 * slots_.size()) {
    for (const Sum& sum : std::exchange(slots_, std::vector<Sum>(std::max(2 * slots_.size(), 4 * kBlock)))) {
      if (sum.count != 0) slot_for(sum.origin) = sum;
    }
  }
  for (size_t i = 0; i < samples.size(); ++i) __builtin_prefetch(&slots_[first_slot(origins[i])]);
  for (size_t i = 0; i < samples.size(); ++i) {
    Sum& sum = slot_for(origins[i]);
    used_ += sum.count == 0 ? 1 : 0;
    sum = {origins[i], sum.count + 1, sum.value + samples[i].value};
  }
}

std::vector<OriginSums::Sum> OriginSums::take() {
  std::erase_if(slots_, [](const Sum& sum) { return sum.count == 0; });
  std::ranges::sort(slots_, {}, &Sum::origin);
  used_ = 0;
  return std::exchange(slots_, {});
}

}  // namespace prof::analysis
