#include "preload/process/next.h"

#include <cerrno>
#include <cstddef>

#include "preload/process/loaded_module.h"

namespace prof {
namespace {

constexpr size_t kNextCount = static_cast<size_t>(NextFunction::count);

// Arrays, not pointers, so that they need no relocation at each start.
struct NextName {
  char text[28];
  uint32_t hash;
};
#define PROF_NEXT_NAME(name) {#name, gnu_hash(#name)},
constexpr NextName kNextNames[kNextCount] = {PROF_NEXT_FUNCTIONS(PROF_NEXT_NAME)};

// Racing threads store the same value, and it orders nothing.
std::atomic<void*> g_next[kNextCount];

void* known_function(NextFunction function) {
  return g_next[static_cast<size_t>(function)].load(std::memory_order_relaxed);
}

long fail_as_missing() {
  errno = ENOSYS;
  return -1;
}

void search_modules(bool only_after_ours) {
  bool searching = !only_after_ours;
  for_each_module([&](const dl_phdr_info& module) {
    if (is_own_module(module)) {
      searching = true;
    } else if (searching) {
      const DynamicSection dynamic(module);
      for (size_t i = 0; i < kNextCount; ++i) {
        if (g_next[i].load(std::memory_order_relaxed) != nullptr) continue;
        if (void* function = dynamic.address(dynamic.find(kNextNames[i].text, kNextNames[i].hash)))
          g_next[i].store(function, std::memory_order_relaxed);
      }
    }
    return false;
  });
}

}  // namespace

void resolve_next_functions() {
  search_modules(true);
  // Unless we were preloaded, libc may come first.
  if (!PROF_HAS_NEXT(execve)) search_modules(false);
}

bool has_next_function(NextFunction function) { return known_function(function) != nullptr; }

void* next_function(NextFunction function) {
  if (!has_next_function(function)) resolve_next_functions();
  void* address = known_function(function);
  return address != nullptr ? address : reinterpret_cast<void*>(fail_as_missing);
}

}  // namespace prof
