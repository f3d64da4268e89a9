#include "tests/support/folded.h"

#include <algorithm>
#include <ostream>

#include "collector/base/error.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

bool frame_matches(const std::string& frame, std::string_view name) {
  return name.ends_with('*') ? frame.starts_with(name.substr(0, name.size() - 1)) : frame == name;
}

bool stack_matches(const FoldedStack& stack, const std::vector<std::string>& names) {
  size_t found = 0;
  for (const auto& frame : stack.frames) {
    if (found < names.size() && frame_matches(frame, names[found])) ++found;
  }
  return found == names.size();
}

}  // namespace

FoldedStacks::FoldedStacks(const std::string& text) {
  for (const auto& line : split_at(text, '\n')) {
    const size_t space = line.find_last_not_of("0123456789");
    if (space == std::string::npos || line[space] != ' ' || space + 1 == line.size()) {
      throw Error("not a folded stack: " + line);
    }
    stacks_.push_back({split_at(line.substr(0, space), ';'), std::stoll(line.substr(space + 1))});
  }
  std::sort(stacks_.begin(), stacks_.end(),
            [](const auto& a, const auto& b) { return a.microseconds > b.microseconds; });
}

bool FoldedStacks::has(const std::string& pattern) const {
  const auto names = split_at(pattern, ';');
  return std::any_of(stacks_.begin(), stacks_.end(),
                     [&](const auto& stack) { return stack_matches(stack, names); });
}

double FoldedStacks::seconds(const std::string& pattern) const {
  const auto names = split_at(pattern, ';');
  int64_t microseconds = 0;
  for (const auto& stack : stacks_) {
    if (stack_matches(stack, names)) microseconds += stack.microseconds;
  }
  return static_cast<double>(microseconds) / 1e6;
}

double FoldedStacks::share(const std::string& pattern) const {
  const double total = seconds();
  return total > 0 ? seconds(pattern) / total : 0;
}

std::ostream& operator<<(std::ostream& stream, const FoldedStacks& folded) {
  constexpr size_t kShownStacks = 15;
  constexpr size_t kFramesAtEachEnd = 8;
  stream << folded.stacks().size() << " stacks\n";
  for (size_t i = 0; i < std::min(kShownStacks, folded.stacks().size()); ++i) {
    const auto& [frames, microseconds] = folded.stacks()[i];
    stream << microseconds << ' ';
    for (size_t depth = 0; depth < frames.size(); ++depth) {
      if (depth < kFramesAtEachEnd || depth + kFramesAtEachEnd >= frames.size()) {
        stream << frames[depth] << ';';
      } else if (depth == kFramesAtEachEnd) {
        stream << "...;";
      }
    }
    stream << '\n';
  }
  return stream;
}

}  // namespace prof::test
