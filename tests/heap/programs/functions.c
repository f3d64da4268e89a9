// Calls each C function of libc's allocator, and those of any other allocator that is loaded.
#include "truth.h"
// After it, since it chooses the features of libc.
#include <malloc.h>

#define WEAK __attribute__((weak))
WEAK void* pvalloc(size_t);
WEAK void cfree(void*);
WEAK void *mallocx(size_t, int), *rallocx(void*, size_t, int);
WEAK void dallocx(void*, int), sdallocx(void*, size_t, int);
WEAK void *tc_malloc(size_t), *tc_malloc_skip_new_handler(size_t), *tc_calloc(size_t, size_t),
    *tc_realloc(void*, size_t), *tc_memalign(size_t, size_t), *tc_new(size_t), *tc_newarray(size_t);
WEAK int tc_posix_memalign(void**, size_t, size_t);
WEAK void tc_free(void*), tc_cfree(void*), tc_free_sized(void*, size_t), tc_delete(void*),
    tc_delete_sized(void*, size_t), tc_deletearray(void*), tc_deletearray_sized(void*, size_t);
WEAK void *mi_malloc(size_t), *mi_zalloc(size_t), *mi_malloc_aligned(size_t, size_t),
    *mi_zalloc_aligned(size_t, size_t), *mi_new(size_t), *mi_new_nothrow(size_t),
    *mi_new_aligned(size_t, size_t), *mi_new_aligned_nothrow(size_t, size_t), *mi_calloc(size_t, size_t),
    *mi_mallocn(size_t, size_t), *mi_new_n(size_t, size_t), *mi_realloc(void*, size_t),
    *mi_realloc_aligned(void*, size_t, size_t), *mi_reallocn(void*, size_t, size_t);
WEAK void mi_free(void*), mi_cfree(void*), mi_free_size(void*, size_t), mi_free_aligned(void*, size_t),
    mi_free_size_aligned(void*, size_t, size_t);
WEAK void *tc_valloc(size_t), *tc_pvalloc(size_t), *tc_new_nothrow(size_t, void*),
    *tc_new_aligned(size_t, size_t), *tc_new_aligned_nothrow(size_t, size_t, void*),
    *tc_newarray_nothrow(size_t, void*), *tc_newarray_aligned(size_t, size_t),
    *tc_newarray_aligned_nothrow(size_t, size_t, void*);
WEAK void tc_delete_nothrow(void*, void*), tc_delete_aligned(void*, size_t),
    tc_delete_aligned_nothrow(void*, size_t, void*), tc_delete_sized_aligned(void*, size_t, size_t),
    tc_deletearray_nothrow(void*, void*), tc_deletearray_aligned(void*, size_t),
    tc_deletearray_aligned_nothrow(void*, size_t, void*), tc_deletearray_sized_aligned(void*, size_t, size_t);
WEAK void *mi_malloc_small(size_t), *mi_zalloc_small(size_t), *mi_calloc_aligned(size_t, size_t, size_t),
    *mi_memalign(size_t, size_t), *mi_aligned_alloc(size_t, size_t), *reallocf(void*, size_t),
    *mi_reallocf(void*, size_t), *mi_rezalloc(void*, size_t), *mi_new_realloc(void*, size_t),
    *mi_recalloc(void*, size_t, size_t), *mi_reallocarray(void*, size_t, size_t),
    *mi_new_reallocn(void*, size_t, size_t);
WEAK int mi_posix_memalign(void**, size_t, size_t);
WEAK void vfree(void*);

enum { kSize = 960, kAlignment = 64, kCount = kSize / kAlignment };
static char text[kSize];
static void* stored;

static void* mallocx_by_name(size_t size) {
  void* (*function)(size_t, int);
  *(void**)&function = dlsym(RTLD_DEFAULT, "mallocx");
  return function(size, 0);
}

// A name, whether it can be called, how to allocate kSize bytes, and how to free the block.
// clang-format off
#define PAIRS(X)                                                                                              \
  X(malloc, 1, malloc(kSize), free(block))                                                                    \
  X(calloc, 1, calloc(kCount, kAlignment), free(block))                                                       \
  X(realloc, 1, realloc(NULL, kSize), free(block))                                                            \
  X(reallocarray, 1, reallocarray(NULL, kCount, kAlignment), free(block))                                     \
  X(posix_memalign, 1, posix_memalign(&stored, kAlignment, kSize) ? NULL : stored, free(block))               \
  X(aligned_alloc, 1, aligned_alloc(kAlignment, kSize), free(block))                                          \
  X(memalign, 1, memalign(kAlignment, kSize), free(block))                                                    \
  X(valloc, 1, valloc(kSize), free(block))                                                                    \
  /* jemalloc has none, and cannot free the block of libc's. */                                               \
  X(pvalloc, pvalloc && !mallocx, pvalloc(kSize), free(block))                                                \
  X(cfree, cfree && (tc_free || mi_free), malloc(kSize), cfree(block))                                        \
  X(strdup, 1, strdup(text), free(block))                                                                     \
  X(strndup, 1, strndup(text, kSize), free(block))                                                            \
  X(mallocx, mallocx, mallocx(kSize, 0), sdallocx(block, kSize, 0))                                           \
  X(rallocx, mallocx, rallocx(small_block, kSize, 0), dallocx(block, 0))                                      \
  X(dlsym, mallocx, mallocx_by_name(kSize), free(block))                                                      \
  X(tc_malloc, tc_free, tc_malloc(kSize), tc_free(block))                                                     \
  X(tc_malloc_skip_new_handler, tc_free, tc_malloc_skip_new_handler(kSize), tc_free_sized(block, kSize))      \
  X(tc_calloc, tc_free, tc_calloc(kCount, kAlignment), tc_cfree(block))                                       \
  X(tc_realloc, tc_free, tc_realloc(small_block, kSize), free(block))                                         \
  X(tc_memalign, tc_free, tc_memalign(kAlignment, kSize), tc_free(block))                                     \
  X(tc_posix_memalign, tc_free, tc_posix_memalign(&stored, kAlignment, kSize) ? NULL : stored, free(block))   \
  X(tc_new, tc_free, tc_new(kSize), tc_delete(block))                                                         \
  X(tc_delete_sized, tc_free, tc_new(kSize), tc_delete_sized(block, kSize))                                   \
  X(tc_newarray, tc_free, tc_newarray(kSize), tc_deletearray(block))                                          \
  X(tc_deletearray_sized, tc_free, tc_newarray(kSize), tc_deletearray_sized(block, kSize))                    \
  X(tc_valloc, tc_free, tc_valloc(kSize), free(block))                                                        \
  X(tc_pvalloc, tc_free, tc_pvalloc(kSize), free(block))                                                      \
  X(tc_new_nothrow, tc_free, tc_new_nothrow(kSize, text), tc_delete_nothrow(block, text))                     \
  X(tc_new_aligned, tc_free, tc_new_aligned(kSize, kAlignment), tc_delete_aligned(block, kAlignment))         \
  X(tc_new_aligned_nothrow, tc_free, tc_new_aligned_nothrow(kSize, kAlignment, text),                         \
    tc_delete_aligned_nothrow(block, kAlignment, text))                                                       \
  X(tc_delete_sized_aligned, tc_free, tc_new_aligned(kSize, kAlignment),                                      \
    tc_delete_sized_aligned(block, kSize, kAlignment))                                                        \
  X(tc_newarray_nothrow, tc_free, tc_newarray_nothrow(kSize, text), tc_deletearray_nothrow(block, text))      \
  X(tc_newarray_aligned, tc_free, tc_newarray_aligned(kSize, kAlignment),                                     \
    tc_deletearray_aligned(block, kAlignment))                                                                \
  X(tc_newarray_aligned_nothrow, tc_free, tc_newarray_aligned_nothrow(kSize, kAlignment, text),               \
    tc_deletearray_aligned_nothrow(block, kAlignment, text))                                                  \
  X(tc_deletearray_sized_aligned, tc_free, tc_newarray_aligned(kSize, kAlignment),                            \
    tc_deletearray_sized_aligned(block, kSize, kAlignment))                                                   \
  X(mi_malloc, mi_free, mi_malloc(kSize), mi_free(block))                                                     \
  X(mi_zalloc, mi_free, mi_zalloc(kSize), mi_cfree(block))                                                    \
  X(mi_malloc_aligned, mi_free, mi_malloc_aligned(kSize, kAlignment), mi_free_aligned(block, kAlignment))     \
  X(mi_zalloc_aligned, mi_free, mi_zalloc_aligned(kSize, kAlignment),                                         \
    mi_free_size_aligned(block, kSize, kAlignment))                                                           \
  X(mi_new, mi_free, mi_new(kSize), mi_free_size(block, kSize))                                               \
  X(mi_new_nothrow, mi_free, mi_new_nothrow(kSize), free(block))                                              \
  X(mi_new_aligned, mi_free, mi_new_aligned(kSize, kAlignment), free(block))                                  \
  X(mi_new_aligned_nothrow, mi_free, mi_new_aligned_nothrow(kSize, kAlignment), free(block))                  \
  X(mi_calloc, mi_free, mi_calloc(kCount, kAlignment), free(block))                                           \
  X(mi_mallocn, mi_free, mi_mallocn(kCount, kAlignment), free(block))                                         \
  X(mi_new_n, mi_free, mi_new_n(kCount, kAlignment), free(block))                                             \
  X(mi_realloc, mi_free, mi_realloc(small_block, kSize), free(block))                                         \
  X(mi_realloc_aligned, mi_free, mi_realloc_aligned(small_block, kSize, kAlignment), free(block))             \
  X(mi_malloc_small, mi_free, mi_malloc_small(kSize), free(block))                                            \
  X(mi_zalloc_small, mi_free, mi_zalloc_small(kSize), free(block))                                            \
  X(mi_calloc_aligned, mi_free, mi_calloc_aligned(kCount, kAlignment, kAlignment), free(block))               \
  X(mi_memalign, mi_free, mi_memalign(kAlignment, kSize), free(block))                                        \
  X(mi_aligned_alloc, mi_free, mi_aligned_alloc(kAlignment, kSize), free(block))                              \
  X(reallocf, mi_free, reallocf(small_block, kSize), vfree(block))                                            \
  X(mi_reallocf, mi_free, mi_reallocf(small_block, kSize), free(block))                                       \
  X(mi_rezalloc, mi_free, mi_rezalloc(small_block, kSize), free(block))                                       \
  X(mi_new_realloc, mi_free, mi_new_realloc(small_block, kSize), free(block))                                 \
  X(mi_recalloc, mi_free, mi_recalloc(small_block, kCount, kAlignment), free(block))                          \
  X(mi_reallocarray, mi_free, mi_reallocarray(small_block, kCount, kAlignment), free(block))                  \
  X(mi_new_reallocn, mi_free, mi_new_reallocn(small_block, kCount, kAlignment), free(block))                  \
  X(mi_posix_memalign, mi_free, mi_posix_memalign(&stored, kAlignment, kSize) ? NULL : stored, free(block))   \
  X(mi_reallocn, mi_free, mi_reallocn(small_block, kCount, kAlignment), free(block))
// clang-format on

static void* small_block;

#define DEFINE(name, callable, allocation, release)                  \
  NOINLINE static void* by_##name(void) { return used(allocation); } \
  static void* freed_##name;
PAIRS(DEFINE)

NOINLINE static void* small_blocks(void) { return used(malloc(8)); }

// Gives the block to free. Another is leaked.
static void* allocate_twice(const char* name, void* (*allocate)(void)) {
  void* block = NULL;
  for (int i = 0; i < 2; ++i) {
    small_block = small_blocks();
    block = allocate();
  }
  state_truth(name, 2, 2 * (size_t)kSize, kSize);
  return block;
}

NOINLINE static void failed_calls(void) {
  void* block = used(malloc(100));
  errno = 0;
  CHECK(malloc(too_large()) == NULL && errno == ENOMEM);
  CHECK(calloc(too_large() + 2, 4) == NULL);  // the product wraps round to 4
  CHECK(posix_memalign(&block, kAlignment, too_large()) == ENOMEM);
  CHECK(reallocarray(block, too_large() + 1, 4) == NULL);  // and this one to 0
  CHECK(realloc(block, too_large()) == NULL);
  state_truth(__func__, 1, 100, 100);
}

NOINLINE static void freed_after_failure(void) {
  void* block = used(malloc(100));
  CHECK(realloc(block, too_large()) == NULL);
  free(block);
  state_truth(__func__, 1, 100, 0);
}

// Unlike realloc, this frees the block.
NOINLINE static void failed_reallocf(void) {
  CHECK(reallocf(used(malloc(5000)), too_large()) == NULL);
  CHECK(mi_reallocf(used(malloc(7000)), too_large()) == NULL);
  state_truth(__func__, 2, 12000, 0);
}

NOINLINE static void moved_and_shrunk(void) {
  used(realloc(used(realloc(used(malloc(100)), 1000000)), 999990));
  state_truth(__func__, 3, 100 + 1000000 + 999990, 999990);
}

// Some allocators give an empty block, and others none.
NOINLINE static void shrunk_to_nothing(void) {
  const volatile size_t nothing = 0;
  const void* block = realloc(used(malloc(3000)), nothing);
  state_truth(__func__, block ? 2 : 1, 3000, 0);
}

NOINLINE static void errno_kept(void) {
  free(used(malloc(20)));  // an allocator may set errno when it asks the kernel for memory
  errno = EDOM;
  free(used(malloc(20)));
  CHECK(errno == EDOM);
  state_truth(__func__, 2, 40, 0);
}

int main(void) {
  memset(text, 'x', kSize - 1);
#define ALLOCATE(name, callable, allocation, release) \
  if (callable) freed_##name = allocate_twice("by_" #name, by_##name);
  PAIRS(ALLOCATE)
  failed_calls();
  freed_after_failure();
  if (mi_free) failed_reallocf();
  moved_and_shrunk();
  errno_kept();
  shrunk_to_nothing();
  // Last, since prof also takes a block for freed once its address is given out again.
#define RELEASE(name, callable, allocation, release) \
  for (void* block = freed_##name; block; block = NULL) release;
  PAIRS(RELEASE)
}
