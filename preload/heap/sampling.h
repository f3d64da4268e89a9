// What the wrappers do when a block may be, or may have been, sampled.
#pragma once

#include <span>

#include "preload/heap/byte_sampler.h"
#include "preload/heap/functions.h"
#include "preload/heap/interval.h"

namespace prof::heap {

struct ThreadHeap {
  ByteSampler sampler;
  TimeBudget budget;
  uint32_t budget_checks = 0;
  // The call that is being passed on, which the allocator may serve with another of its functions.
  uint64_t outer_frame = 0;
  uint64_t outer_size = 0;
};

[[gnu::visibility("hidden")]] extern constinit __thread ThreadHeap t_heap;

// Tells the collector if the heap cannot be recorded.
void start_sampling(std::span<const Call, kFunctionCount> wrappers);
void restart_sampling_in_fork();
bool is_sampling();

// Both end in the function that the wrapper stands for.
Word allocate_slowly(Word first, Word second, Word third, Function function);
Word free_slowly(Word first, Word second, Word third, Function function);

}  // namespace prof::heap
