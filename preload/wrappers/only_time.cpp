// In the builds that leave the allocator alone.
#include "preload/process/heap.h"

namespace prof {

bool is_heap_build() { return false; }
void start_heap() {}
void follow_heap_into_fork() {}

}  // namespace prof
