#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace prof::elf {

// Finds values by address among ranges that may overlap. Add them all, seal, then search.
template <class Value>
class RangeIndex {
 public:
  struct Range {
    uint64_t start = 0;
    uint64_t end = 0;
    Value value;
  };

  void add(uint64_t start, uint64_t end, Value value) {
    if (start < end) ranges_.push_back({start, end, std::move(value)});
  }

  void seal() {
    // Tables come in long sorted runs, on which a merge sort is quickest.
    std::stable_sort(ranges_.begin(), ranges_.end(),
                     [](const Range& a, const Range& b) { return a.start < b.start; });
    reach_.clear();
    reach_.reserve(ranges_.size());
    uint64_t reach = 0;
    for (const Range& range : ranges_) reach_.push_back(reach = std::max(reach, range.end));
  }

  // Calls `visit` with each range that holds the address, the latest start first, until it returns false.
  template <class Visit>
  void visit_covering(uint64_t address, Visit visit) const {
    for (size_t i = count_starting_by(address); i > 0 && reach_[i - 1] > address; --i) {
      if (ranges_[i - 1].end > address && !visit(ranges_[i - 1])) return;
    }
  }

  // The range that holds the address and starts nearest to it, or null.
  const Range* find(uint64_t address) const {
    const Range* found = nullptr;
    visit_covering(address, [&](const Range& range) {
      found = &range;
      return false;
    });
    return found;
  }

  // The range with the latest start that is not above the address, wherever it ends, or null.
  const Range* preceding(uint64_t address) const {
    const size_t count = count_starting_by(address);
    return count == 0 ? nullptr : &ranges_[count - 1];
  }

  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  size_t count_starting_by(uint64_t address) const {
    return std::partition_point(ranges_.begin(), ranges_.end(),
                                [&](const Range& range) { return range.start <= address; }) -
           ranges_.begin();
  }

  std::vector<Range> ranges_;
  std::vector<uint64_t> reach_;  // the highest end among the ranges up to each
};

}  // namespace prof::elf
