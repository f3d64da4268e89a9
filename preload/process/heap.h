// What the rest of the library asks of preload/heap. The builds without it have wrappers/only_time.cpp.
#pragma once

namespace prof {

bool is_heap_build();

// Once the first thread is sampled.
void start_heap();
void follow_heap_into_fork();

}  // namespace prof
