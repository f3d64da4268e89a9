#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace prof::analysis {

// The first `limit`, or all for 0. Equal weights stay in the order of their keys.
template <class Item>
std::vector<std::pair<Item, int64_t>> heaviest_first(const std::map<Item, int64_t>& weights,
                                                     size_t limit = 0) {
  std::vector<std::pair<Item, int64_t>> ranked(weights.begin(), weights.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Item, int64_t>::second);
  if (limit != 0 && limit < ranked.size()) ranked.resize(limit);
  return ranked;
}

}  // namespace prof::analysis
