// Allocates through one helper from three stages, for comparing heaps. It prints nothing, so that it leaks
// only what it is told to.
// Arguments: the blocks that parse keeps until render has ended, render's temporaries, and the blocks that
// remember leaks.
#include <stdlib.h>

static void* volatile latest;

__attribute__((noinline)) static void* checked_malloc(size_t size) {
  void* block = malloc(size);
  if (block == NULL) abort();
  latest = block;
  return block;
}

__attribute__((noinline)) static void** parse(long blocks) {
  void** list = NULL;
  for (long i = 0; i < blocks; i++) {
    void** node = checked_malloc(100);
    *node = list;
    list = node;
  }
  return list;
}

__attribute__((noinline)) static void render(long blocks) {
  for (long i = 0; i < blocks; i++) free(checked_malloc(40));
}

__attribute__((noinline)) static void remember(long blocks) {
  for (long i = 0; i < blocks; i++) checked_malloc(64);
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  void** list = parse(strtol(argv[1], NULL, 10));
  render(strtol(argv[2], NULL, 10));
  while (list != NULL) {
    void** next = *list;
    free(list);
    list = next;
  }
  remember(strtol(argv[3], NULL, 10));
  return 0;
}
