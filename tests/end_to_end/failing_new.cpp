// Preloaded into prof, it makes one `new` fail: the Nth after the file `started` appears, where N is
// FAILING_NEW.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  static const char* const wanted = std::getenv("FAILING_NEW");
  static std::atomic<long> count = 0;
  const bool counts = wanted != nullptr && (count > 0 || access("started", F_OK) == 0);
  void* memory = counts && ++count == std::atol(wanted) ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
