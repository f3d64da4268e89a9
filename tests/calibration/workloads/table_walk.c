// Walks a table that fills most of a core's second cache, so two copies on one CPU evict each other. The
// argument is the number of steps, in thousands.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static uint64_t walk(const uint32_t* table, uint64_t entries, long steps) {
  uint64_t x = 1;
  for (long i = 0; i < steps; i++) x = x * 6364136223846793005U + 1 + table[((x >> 32) * entries) >> 32];
  return x;
}

int main(int argc, char** argv) {
  const long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (argc != 2 || cache_bytes <= 0) return 2;
  const size_t entries = (size_t)cache_bytes * 2 / 3 / sizeof(uint32_t);
  uint32_t* table = malloc(entries * sizeof(uint32_t));
  if (table == NULL) return 1;
  for (size_t i = 0; i < entries; i++) table[i] = (uint32_t)i * 2654435761U;
  printf("%llu\n", (unsigned long long)walk(table, entries, strtol(argv[1], NULL, 10) * 1000));
  free(table);
  return 0;
}
