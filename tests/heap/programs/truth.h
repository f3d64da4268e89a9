// What the programs of the heap tests share. Include this before any other header.
#pragma once

#include "tests/programs/common.h"
// After it, since it chooses the features of libc.
#include <stdint.h>

// No allocator can supply this, and no compiler can tell.
static inline size_t too_large(void) {
  const volatile size_t size = SIZE_MAX / 4;
  return size;
}

// Prints a row for the test to hold the profile to. It counts the function's callees too.
static inline void state_truth(const char* function, size_t allocations, size_t bytes, size_t leaked) {
  char row[200];
  const int length = snprintf(row, sizeof row, "%s %zu %zu %zu\n", function, allocations, bytes, leaked);
  CHECK(write(STDOUT_FILENO, row, length) == length);
}

// Its check also keeps the allocation from being a tail call.
static inline void* used(void* block) {
  CHECK(block != NULL);
  USE(block);
  return block;
}
