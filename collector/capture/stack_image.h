#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace prof::capture {

// The collector's copy of one thread's own stack, kept up to date by the blocks that change.
class StackImage {
 public:
  explicit StackImage(uint64_t top) : top_(top), unchanged_from_(top) {}

  // Takes an array of shared::StackBlock. False if a block lies outside the stack: the image is then wrong.
  bool apply(std::span<const std::byte> blocks);

  uint64_t top() const { return top_; }

  // From `start` to the top, or as much of that as has ever been sent.
  std::span<const std::byte> bytes_from(uint64_t start) const;

  // No byte at or above the result has changed since the previous call.
  uint64_t take_unchanged_from();

 private:
  void grow_to(uint64_t depth);

  uint64_t top_;
  uint64_t unchanged_from_;
  uint64_t depth_ = 0;            // of the lowest block received
  std::vector<std::byte> bytes_;  // its end is the top
};

}  // namespace prof::capture
