// An allocator whose functions call each other through the PLT, so that one request reaches prof twice.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void* libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void* block) __asm__("__libc_free");

void* memalign(size_t alignment, size_t size) { return libc_memalign(alignment, size); }
void free(void* block) { libc_free(block); }
void* malloc(size_t size) { return memalign(16, size); }
void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** result, size_t alignment, size_t size) {
  void* block = memalign(alignment, size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

void* calloc(size_t count, size_t size) {
  size_t bytes;
  void* block = __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc(bytes);
  return block ? memset(block, 0, bytes) : NULL;
}

void* realloc(void* old, size_t size) {
  void* block = malloc(size);
  if (!block || !old) return block;
  const size_t old_size = malloc_usable_size(old);
  memcpy(block, old, old_size < size ? old_size : size);
  free(old);
  return block;
}
