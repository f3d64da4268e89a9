#include "preload/process/next.h"

#include <dlfcn.h>

#include <cstddef>

#include "preload/handler/machine.h"

namespace prof {
namespace {

constexpr size_t kNextCount = static_cast<size_t>(NextFunction::count);
// A lookup that fails calls malloc, so a function that libc may lack waits until the program calls it.
constexpr size_t kCertainCount = static_cast<size_t>(NextFunction::next_epoll_pwait2);

// Arrays, not pointers, so that they need no relocation at each start.
#define PROF_NEXT_NAME(name) #name,
constexpr char kNextNames[kNextCount][16] = {PROF_NEXT_FUNCTIONS(PROF_NEXT_NAME)};

// Racing threads store the same value, and it orders nothing.
std::atomic<void*> g_next[kNextCount];

#ifdef PROF_FIRST_GLIBC_VERSION
// For a function whose first version behaves differently. Callers of that one do not come through us.
const char* wrapped_version(NextFunction function) {
  if (function == NextFunction::next_timer_create) return "GLIBC_2.3.3";
  const bool spawns =
      function == NextFunction::next_posix_spawn || function == NextFunction::next_posix_spawnp;
  return spawns ? "GLIBC_2.15" : nullptr;
}
#endif

void* look_up(NextFunction function) {
  const char* name = kNextNames[static_cast<size_t>(function)];
  void* address = dlsym(RTLD_NEXT, name);
#ifdef PROF_FIRST_GLIBC_VERSION
  // Before glibc 2.36, dlsym gives the first version. dlvsym alone would pass over other preloaded libraries.
  const char* version = wrapped_version(function);
  if (version != nullptr && address == dlvsym(RTLD_NEXT, name, PROF_FIRST_GLIBC_VERSION))
    return dlvsym(RTLD_NEXT, name, version);
#endif
  return address;
}

}  // namespace

void* next_function(NextFunction function) {
  const auto index = static_cast<size_t>(function);
  void* address = g_next[index].load(std::memory_order_relaxed);
  if (address == nullptr) {
    address = look_up(function);
    g_next[index].store(address, std::memory_order_relaxed);
  }
  return address;
}

void resolve_next_functions() {
  for (size_t i = 0; i < kCertainCount; ++i) next_function(static_cast<NextFunction>(i));
}

}  // namespace prof
