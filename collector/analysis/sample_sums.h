// Views that ignore time work on sums of samples, which are far fewer.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

class StackSums {
 public:
  explicit StackSums(const Profile& profile) : stacks_(profile.stacks.size()) {}

  void add(std::span<const Sample> samples);
  // For each stack, one sample for its waits and one for the rest, where it has such. They have no time,
  // labels or metric, and the first thread.
  std::vector<Sample> samples() const;

 private:
  static constexpr int64_t kUnused = -1;

  size_t stacks_;
  std::vector<int64_t> waiting_;  // by stack; empty until needed
  std::vector<int64_t> rest_;
};

// Millions of sums outgrow the caches, so unlike an Interner this keeps each beside its key and fetches
// ahead.
class OriginSums {
 public:
  struct Origin {
    ThreadId thread;
    StackId stack;
    LabelSetId labels;
    auto operator<=>(const Origin&) const = default;
  };
  struct Sum {
    Origin origin{};
    int64_t count = 0;  // 0 in a free slot
    int64_t value = 0;
  };

  void add(std::span<const Sample> samples) {
    add(samples, [](const Sample& sample) { return Origin{sample.thread, sample.stack, sample.labels}; });
  }

  // `origin_of` may give any three numbers.
  template <class OriginOf>
  void add(std::span<const Sample> samples, OriginOf origin_of) {
    std::array<Origin, kBlock> origins{};
    while (!samples.empty()) {
      const size_t size = std::min(samples.size(), kBlock);
      for (size_t i = 0; i < size; ++i) origins[i] = origin_of(samples[i]);
      add_block(samples.first(size), origins);
      samples = samples.subspan(size);
    }
  }

  // In the order of their origins.
  std::vector<Sum> take();

 private:
  static constexpr size_t kBlock = 32;

  void add_block(std::span<const Sample> samples, std::span<const Origin> origins);
  size_t first_slot(const Origin& origin) const;
  Sum& slot_for(const Origin& origin);

  std::vector<Sum> slots_;
  size_t used_ = 0;
};

}  // namespace prof::analysis
