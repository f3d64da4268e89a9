#pragma once

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
// After a call, keeps it from becoming a jump.
#define KEEP() __asm__ volatile("" ::: "memory")
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

// Whole pages of any size.
enum { STACK_BYTES = 64 << 10, GUARD_BYTES = 64 << 10 };

// The lowest address of a stack that is a mapping of its own.
static inline char* separate_stack(void) {
  char* memory = mmap(NULL, STACK_BYTES + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE);
  return memory + GUARD_BYTES;
}
