#pragma once

#include <cstdint>
#include <optional>

#include "collector/profile/file/chunk.h"
#include "collector/recording/totals.h"

namespace prof::recording {

// A recording is a series of generations, numbered from 0. Each counts the ids of its stacks, locations,
// functions and label sets from 0, so that the collector can drop those tables when it ends. The ids of
// modules, processes and threads are the recording's, and a generation repeats the rows that it needs.
using Generation = uint64_t;

// Rows of one generation, from the draining thread or from the symbolizer, which may be some generations
// behind. Times count from the start of the recording.
struct Batch {
  Generation generation = 0;
  Chunk rows;
  // Only from the draining thread: the generation's totals up to `time_ns`.
  std::optional<Totals> totals;
  int64_t time_ns = 0;
};

}  // namespace prof::recording
