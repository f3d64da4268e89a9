#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace prof::test {

struct FoldedStack {
  std::vector<std::string> frames;  // root first
  int64_t microseconds = 0;
};

// The output of `prof export --format folded`.
//
// A pattern such as "main;work;burn" matches a stack that holds those frames in that order, perhaps with
// others between. A name that ends in * matches any frame that starts with the rest of it.
class FoldedStacks {
 public:
  explicit FoldedStacks(const std::string& text);

  const std::vector<FoldedStack>& stacks() const { return stacks_; }
  bool has(const std::string& pattern) const;
  double seconds(const std::string& pattern = "") const;
  double share(const std::string& pattern) const;  // of all the weight, 0 to 1; 0 in an empty profile

 private:
  std::vector<FoldedStack> stacks_;
};

// The heaviest stacks, for Catch's INFO and CAPTURE.
std::ostream& operator<<(std::ostream& stream, const FoldedStacks& folded);

}  // namespace prof::test
