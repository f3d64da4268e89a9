// What keeps malloc from holding on to memory that a long recording has freed.
#pragma once

#include <malloc.h>

namespace prof::inline base {

// From now on a large block is a mapping of its own. Left alone, malloc moves blocks of up to 32 MB into its
// heaps once one has been freed, and the tables of successive generations leave holes there.
inline void map_large_blocks_apart() {
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
}

// Gives back the free pages that lie below any in use. It takes milliseconds, and locks each heap in turn.
inline void release_free_pages() { malloc_trim(0); }

}  // namespace prof::inline base
