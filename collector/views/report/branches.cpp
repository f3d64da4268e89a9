#include "collector/views/report/branches.h"

#include <fmt/format.h>

namespace prof::views {
namespace {

// Past this, the outer forks give way to their number, ten at a time, and a name still fits the screen.
constexpr size_t kMostDrawnForks = 15;
constexpr size_t kForksDroppedAtOnce = 10;

}  // namespace

std::string Branches::enter(size_t index, size_t count) {
  const bool forks = count > 1;
  const Fork branch = index + 1 < count ? Fork::open : Fork::closed;
  path_.push_back(forks ? branch : Fork::none);
  if (forks) forks_.push_back(branch);

  const size_t excess = forks_.size() > kMostDrawnForks ? forks_.size() - kMostDrawnForks : 0;
  const size_t dropped = (excess + kForksDroppedAtOnce - 1) / kForksDroppedAtOnce * kForksDroppedAtOnce;
  std::string indent = dropped > 0 ? fmt::format("+{} ", dropped) : "";
  for (size_t i = dropped; i < forks_.size(); ++i) {
    if (forks && i + 1 == forks_.size()) {
      indent += forks_[i] == Fork::open ? "├ " : "└ ";
    } else {
      indent += forks_[i] == Fork::open ? "│ " : "  ";
    }
  }
  return indent;
}

void Branches::leave() {
  if (path_.back() != Fork::none) forks_.pop_back();
  path_.pop_back();
}

}  // namespace prof::views
