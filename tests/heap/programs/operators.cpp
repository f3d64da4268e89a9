// Calls the 8 forms of operator new and the 12 of operator delete, and makes new fail.
#include "truth.h"
// After it, since it chooses the features of libc.
#include <new>

namespace {
constexpr size_t kSize = 960;
constexpr std::align_val_t kAlignment{64};
int g_handler_calls;
}  // namespace

// A name, the arguments of new, and those of delete.
#define PAIRS(X)                                                    \
  X(plain, (kSize), (block))                                        \
  X(sized, (kSize), (block, kSize))                                 \
  X(nothrow, (kSize, std::nothrow), (block, std::nothrow))          \
  X(aligned, (kSize, kAlignment), (block, kAlignment))              \
  X(sized_aligned, (kSize, kAlignment), (block, kSize, kAlignment)) \
  X(aligned_nothrow, (kSize, kAlignment, std::nothrow), (block, kAlignment, std::nothrow))

#define DEFINE(name, to_new, to_delete)                                \
  NOINLINE void* object_##name() { return used(operator new to_new); } \
  NOINLINE void* array_##name() { return used(operator new[] to_new); }
PAIRS(DEFINE)

// Gives the block to free. Another is leaked.
void* allocate_twice(const char* name, void* (*allocate)()) {
  allocate();
  state_truth(name, 2, 2 * kSize, kSize);
  return allocate();
}

NOINLINE void in_new_handler() {
  used(operator new(50));
  if (++g_handler_calls == 2) std::set_new_handler(nullptr);
}

NOINLINE void after_exception() {
  used(operator new(70));
  used(malloc(70));
}

void fail_to_allocate() {
  std::set_new_handler(in_new_handler);
  try {
    used(operator new(too_large()));
    FAIL("new did not throw");
  } catch (const std::bad_alloc&) {
    after_exception();
  }
  CHECK(g_handler_calls == 2);
  CHECK(operator new(too_large(), std::nothrow) == nullptr);
  state_truth("in_new_handler", 2, 100, 100);
  state_truth("after_exception", 2, 140, 140);
}

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    fail_to_allocate();
    return 0;
  }
#define ALLOCATE(name, to_new, to_delete)                               \
  void* name##_object = allocate_twice("object_" #name, object_##name); \
  void* name##_array = allocate_twice("array_" #name, array_##name);
  PAIRS(ALLOCATE)
  // Last, since prof also takes a block for freed once its address is given out again.
  void* block = nullptr;
#define RELEASE(name, to_new, to_delete) \
  block = name##_object;                 \
  operator delete to_delete;             \
  block = name##_array;                  \
  operator delete[] to_delete;
  PAIRS(RELEASE)
}
