// The allocator's functions, by what their arguments mean.
#pragma once

#include <cstdint>

namespace prof::heap {

enum class Shape : uint8_t {
  sized,          // (size, ...)
  aligned,        // (alignment, size)
  array,          // (count, size)
  stores,         // (where to put the block, alignment, size), giving an error number
  resizes,        // (block, size, ...)
  replaces,       // the same, but it frees the block if it fails
  resizes_array,  // (block, count, size)
  frees,          // (block, ...)
};

// clang-format off
// The library exports these.
#define PROF_EXPORTED_HEAP_FUNCTIONS(X)                                                                      \
  X(malloc, sized) X(free, frees) X(calloc, array) X(realloc, resizes) X(posix_memalign, stores)             \
  X(aligned_alloc, aligned) X(memalign, aligned) X(valloc, sized) X(pvalloc, sized) X(cfree, frees)

// libc and the C++ library build these on the ones above, but an allocator that defines them does not. A
// program must not find them through us, so they are redirected instead.
#define PROF_REDIRECTED_HEAP_FUNCTIONS(X)                                                                    \
  X(reallocarray, resizes_array) X(reallocf, replaces) X(__libc_realloc, resizes) X(free_sized, frees)       \
  X(free_aligned_sized, frees) X(vfree, frees) X(__libc_free, frees)                                         \
  /* operator new and new[] */                                                                               \
  X(_Znwm, sized) X(_ZnwmRKSt9nothrow_t, sized) X(_ZnwmSt11align_val_t, sized)                               \
  X(_ZnwmSt11align_val_tRKSt9nothrow_t, sized) X(_Znam, sized) X(_ZnamRKSt9nothrow_t, sized)                 \
  X(_ZnamSt11align_val_t, sized) X(_ZnamSt11align_val_tRKSt9nothrow_t, sized)                                \
  /* operator delete and delete[] */                                                                         \
  X(_ZdlPv, frees) X(_ZdlPvRKSt9nothrow_t, frees) X(_ZdlPvm, frees) X(_ZdlPvSt11align_val_t, frees)          \
  X(_ZdlPvSt11align_val_tRKSt9nothrow_t, frees) X(_ZdlPvmSt11align_val_t, frees) X(_ZdaPv, frees)            \
  X(_ZdaPvRKSt9nothrow_t, frees) X(_ZdaPvm, frees) X(_ZdaPvSt11align_val_t, frees)                           \
  X(_ZdaPvSt11align_val_tRKSt9nothrow_t, frees) X(_ZdaPvmSt11align_val_t, frees)                             \
  /* jemalloc */                                                                                             \
  X(mallocx, sized) X(rallocx, resizes) X(dallocx, frees) X(sdallocx, frees)                                 \
  /* tcmalloc */                                                                                             \
  X(tc_malloc, sized) X(tc_malloc_skip_new_handler, sized) X(tc_valloc, sized) X(tc_pvalloc, sized)          \
  X(tc_new, sized) X(tc_new_nothrow, sized) X(tc_new_aligned, sized) X(tc_new_aligned_nothrow, sized)        \
  X(tc_newarray, sized) X(tc_newarray_nothrow, sized) X(tc_newarray_aligned, sized)                          \
  X(tc_newarray_aligned_nothrow, sized) X(tc_calloc, array) X(tc_realloc, resizes) X(tc_memalign, aligned)   \
  X(tc_posix_memalign, stores) X(tc_free, frees) X(tc_cfree, frees) X(tc_free_sized, frees)                  \
  X(tc_delete, frees) X(tc_delete_sized, frees) X(tc_delete_nothrow, frees) X(tc_delete_aligned, frees)      \
  X(tc_delete_aligned_nothrow, frees) X(tc_delete_sized_aligned, frees) X(tc_deletearray, frees)             \
  X(tc_deletearray_sized, frees) X(tc_deletearray_nothrow, frees) X(tc_deletearray_aligned, frees)           \
  X(tc_deletearray_aligned_nothrow, frees) X(tc_deletearray_sized_aligned, frees)                            \
  /* mimalloc, but for its separate heaps, which can be freed at one stroke */                               \
  X(mi_malloc, sized) X(mi_zalloc, sized) X(mi_malloc_small, sized) X(mi_zalloc_small, sized)                \
  X(mi_malloc_aligned, sized) X(mi_zalloc_aligned, sized) X(mi_new, sized) X(mi_new_nothrow, sized)          \
  X(mi_new_aligned, sized) X(mi_new_aligned_nothrow, sized) X(mi_calloc, array) X(mi_calloc_aligned, array)  \
  X(mi_mallocn, array) X(mi_new_n, array) X(mi_memalign, aligned) X(mi_aligned_alloc, aligned)               \
  X(mi_posix_memalign, stores) X(mi_realloc, resizes) X(mi_reallocf, replaces) X(mi_rezalloc, resizes)       \
  X(mi_realloc_aligned, resizes) X(mi_new_realloc, resizes) X(mi_reallocn, resizes_array)                    \
  X(mi_recalloc, resizes_array) X(mi_reallocarray, resizes_array) X(mi_new_reallocn, resizes_array)          \
  X(mi_free, frees) X(mi_cfree, frees) X(mi_free_size, frees) X(mi_free_aligned, frees)                      \
  X(mi_free_size_aligned, frees)
// clang-format on

#define PROF_HEAP_FUNCTIONS(X) PROF_EXPORTED_HEAP_FUNCTIONS(X) PROF_REDIRECTED_HEAP_FUNCTIONS(X)

#define PROF_HEAP_ENUMERATOR(name, shape) call_##name,
enum Function : uint8_t { PROF_HEAP_FUNCTIONS(PROF_HEAP_ENUMERATOR) kFunctionCount };
inline constexpr uint8_t kExportedCount = call_cfree + 1;
// The last two exports have glibc's versions, so a program that was linked with another allocator skips them.
inline constexpr uint8_t kFirstRedirected = call_pvalloc;

#define PROF_HEAP_SHAPE(name, shape) Shape::shape,
inline constexpr Shape kShapes[] = {PROF_HEAP_FUNCTIONS(PROF_HEAP_SHAPE)};

// None has more than three arguments, and all pass them and their result in the same registers.
using Word = uint64_t;
using Call = Word (*)(Word, Word, Word);

struct Request {
  uint64_t size = 0;
  uint64_t old_block = 0;
};

// A product that overflows makes the call fail, so its value does not matter.
constexpr Request request_of(Shape shape, Word first, Word second, Word third) {
  switch (shape) {
    case Shape::sized:
      return {first};
    case Shape::aligned:
      return {second};
    case Shape::array:
      return {first * second};
    case Shape::stores:
      return {third};
    case Shape::resizes:
    case Shape::replaces:
      return {second, first};
    case Shape::resizes_array:
      return {second * third, first};
    case Shape::frees:
      break;
  }
  return {0, first};
}

// Whether a call that gives no block has freed the old one all the same.
constexpr bool frees_without_result(Shape shape, Word second, Word third) {
  return shape == Shape::replaces || second == 0 || (shape == Shape::resizes_array && third == 0);
}

}  // namespace prof::heap
