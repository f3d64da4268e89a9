// The allocator that the program would have had without us.
#pragma once

#include <atomic>
#include <span>

#include "preload/heap/functions.h"
#include "preload/shared/records.h"

namespace prof::heap {

// Null until found. The first call of the allocator comes before any second thread, which takes a block to
// start, so nothing is ordered.
[[gnu::visibility("hidden")]] extern std::atomic<Call> g_next[kFunctionCount];

inline Call next_of(Function function) { return g_next[function].load(std::memory_order_relaxed); }

struct Allocator {
  shared::HeapObstacle obstacle = shared::HeapObstacle::none;
  const char* module = "";  // that is in the way
};

// Fills in g_next at its first call. It allocates nothing.
const Allocator& find_allocator();

// Points the imports of new modules at the wrappers, for those of the functions that are not exported.
void rebind_imports(std::span<const Call, kFunctionCount> wrappers);

}  // namespace prof::heap
