// How finely `prof compare` samples the heap, chosen from a first run of each command.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof::gate {

class HeapIntervalChoice {
 public:
  void add(const Profile& profile, const analysis::Selection& selection);

  // The longest interval at which a few pairs can tell a change of the fraction `precision`, but none that
  // takes more than `most_samples` in a run. A small program gets 1, which takes every allocation.
  uint32_t interval(double precision, double most_samples) const;

 private:
  struct Blocks {
    uint64_t size = 0;
    double count = 0;
  };
  struct Pilot {
    Unit unit = Unit::bytes;
    double total = 0;
    std::vector<Blocks> allocated;  // which decide the cost
    std::vector<Blocks> selected;   // which decide the error

    double samples_at(uint32_t interval) const;
    double error_at(uint32_t interval) const;
  };

  std::vector<Pilot> pilots_;
};

}  // namespace prof::gate
