// Holds 10 GB for a second, in untouched blocks of many sizes from many stacks, and prints the bytes.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

// Each bit of the path picks one of two calls.
NOINLINE static void allocate(unsigned path, size_t size) {
  if (path == 1) {
    void* block = malloc(size);
    if (!block) abort();
    __asm__ volatile("" : : "r"(block) : "memory");
  } else if (path % 2) {
    allocate(path / 2, size);
    __asm__ volatile("" : : "r"(path));
  } else {
    allocate(path / 2, size);
    __asm__ volatile("" : : "r"(size));
  }
}

int main(void) {
  size_t bytes = 0;
  for (unsigned block = 0; bytes < 10000000000; ++block) {
    const size_t size = 150000 + block;
    allocate(1024 + block % 1024, size);
    bytes += size;
  }
  sleep(1);
  printf("%zu\n", bytes);
}
