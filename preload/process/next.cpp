#include "preload/process/next.h"

#include <dlfcn.h>

#include <cstddef>

namespace prof {
namespace {

constexpr size_t kNextCount = static_cast<size_t>(NextFunction::count);

// Arrays, not pointers, so that they need no relocation at each start.
#define PROF_NEXT_NAME(name) #name,
constexpr char kNextNames[kNextCount][16] = {PROF_NEXT_FUNCTIONS(PROF_NEXT_NAME)};

// Racing threads store the same value, and it orders nothing.
std::atomic<void*> g_next[kNextCount];

}  // namespace

void* next_function(NextFunction function) {
  const auto index = static_cast<size_t>(function);
  void* address = g_next[index].load(std::memory_order_relaxed);
  if (address == nullptr) {
    address = dlsym(RTLD_NEXT, kNextNames[index]);
    if (address == nullptr) dlerror();  // an older libc: the program must not find our error
    g_next[index].store(address, std::memory_order_relaxed);
  }
  return address;
}

void resolve_next_functions() {
  for (size_t i = 0; i < kNextCount; ++i) next_function(static_cast<NextFunction>(i));
}

}  // namespace prof
