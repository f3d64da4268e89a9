#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace prof::views {

// Draws the lines to the left of a tree that is listed depth first. An only child stays directly under
// its parent, so that long chains of calls do not run off the screen.
class Branches {
 public:
  // For the next row, which is child `index` of `count`. Its own children follow, and then leave().
  std::string enter(size_t index, size_t count);
  void leave();

 private:
  enum class Fork : char { none, open, closed };

  std::vector<Fork> path_;
  std::vector<Fork> forks_;  // the path without its Fork::none
};

}  // namespace prof::views
