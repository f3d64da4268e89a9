#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace prof::analysis {

struct Definition {
  uint32_t line = 0;
  std::string_view name;
  auto operator<=>(const Definition&) const = default;
};

// Pairs the functions of two versions of a file, by their indexes. Each list is in order, and holds only what
// was sampled. A name that each has once is a pair. Namesakes keep their order, and move as their neighbours
// do.
std::vector<std::pair<size_t, size_t>> align_definitions(std::span<const Definition> before,
                                                         std::span<const Definition> after);

}  // namespace prof::analysis
