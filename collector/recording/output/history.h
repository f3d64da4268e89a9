#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/recording/output/batch.h"

namespace prof::recording {

// The latest generations of a recording, compressed. A generation is dropped whole, once those after it
// cover enough time or take enough memory.
class History {
 public:
  struct Limits {
    int64_t span_ns = int64_t{600} * 1'000'000'000;
    size_t bytes = size_t{12} << 20;
  };
  explicit History(Limits limits) : limits_(limits) {}

  // Generations begin in order, before their first batch.
  void begin_generation(Generation generation, int64_t time_ns);
  void add(const Batch& batch);
  void clear();

  // The earliest time that it holds, if any.
  std::optional<int64_t> start_ns() const;
  // Gives the batches of each generation that reaches past `from_ns`, less what happened before then.
  void replay(int64_t from_ns, const std::function<void(const Batch&)>& take) const;

 private:
  struct Entry {
    std::string rows;
    std::optional<Totals> totals;
    int64_t time_ns = 0;
  };
  struct Stored {
    Generation generation = 0;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    size_t bytes = 0;
    std::vector<Entry> entries;
    bool has_heap = false;
  };

  Limits limits_;
  std::deque<Stored> generations_;
  size_t bytes_ = 0;
};

}  // namespace prof::recording
