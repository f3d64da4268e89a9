// For a C program to load, which has no C++ library until then.
#include "truth.h"
// After it, since it chooses the features of libc.
#include <new>

namespace {
// What this library's operator new adds to a block, if the loader has chosen that one.
size_t g_header_bytes;
}  // namespace

#ifdef OWN_NEW
void* operator new(size_t size) {
  g_header_bytes = 16;
  return static_cast<char*>(used(malloc(size + g_header_bytes))) + g_header_bytes;
}
void operator delete(void* block) noexcept { free(static_cast<char*>(block) - g_header_bytes); }
void operator delete(void* block, size_t /*size*/) noexcept { operator delete(block); }
#endif

extern "C" void in_plugin() {
  void* block = used(operator new(40));
  used(operator new(40));
  operator delete(block);
  state_truth(__func__, 2, 2 * (40 + g_header_bytes), 40 + g_header_bytes);
}
