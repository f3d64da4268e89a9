// The allocator that the program would have had without us.
#pragma once

#include <link.h>

#include <atomic>

#include "preload/heap/functions.h"
#include "preload/process/loaded_module.h"
#include "preload/shared/records.h"

namespace prof::heap {

// Null until found. The first call of the allocator comes before any second thread, which takes a block to
// start, so nothing is ordered.
[[gnu::visibility("hidden")]] extern std::atomic<Call> g_next[kFunctionCount];

inline Call next_of(Function function) { return g_next[function].load(std::memory_order_relaxed); }

struct Allocator {
  shared::HeapObstacle obstacle = shared::HeapObstacle::none;
  dl_phdr_info module{};  // the first that defines malloc or free, but for us
  bool is_libc = false;
};

// Fills in g_next for the exported functions, at its first call. It calls nothing that could allocate.
const Allocator& find_allocator();

const char* name_of(Function function);
const ElfW(Sym) * find_definition(const DynamicSection& module, Function function);

}  // namespace prof::heap
