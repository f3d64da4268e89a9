#pragma once

#include <cstdint>
#include <unordered_set>

namespace prof::inline base {

// Counts ids up from 0. A thousand a second use up 32 bits in 50 days, so it then starts again from 1, and
// passes over those still in use. It never gives UINT32_MAX, which stands for none, nor 0 a second time.
class IdCounter {
 public:
  using Ids = std::unordered_set<uint32_t>;

  explicit IdCounter(uint32_t first = 0) : next_(first) {}

  // `in_use` gives Ids, and is called only when the count starts again.
  template <class InUse>
  uint32_t next(const InUse& in_use) {
    for (;; ++next_) {
      if (next_ == UINT32_MAX) {
        passed_over_ = in_use();
        next_ = 1;
      }
      if (passed_over_.erase(next_) == 0) return next_++;
    }
  }

 private:
  uint32_t next_;
  Ids passed_over_;
};

}  // namespace prof::inline base
