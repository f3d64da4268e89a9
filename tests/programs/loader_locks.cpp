// Keeps its threads inside the loader, the allocator and the exception unwinder, all of which
// hold locks. The library it loads and unloads has thread-local storage, so TLS tables go stale.
// plugins: 1
// expect: thrower;throw_one
#include "common.h"

#ifdef PLUGIN
static thread_local char scratch[4096];
extern "C" void touch() {
  scratch[0]++;
  USE(scratch);
}
#else
#include <link.h>
#include <stdexcept>

extern "C" {
NOINLINE void throw_one() { throw std::runtime_error("expected"); }

NOINLINE void* thrower(void*) {
  long thrown = 0, caught = 0;
  while (cpu_us() < 200000) {
    try {
      thrown++;
      throw_one();
    } catch (const std::runtime_error&) {
      caught++;
    }
  }
  CHECK(thrown == caught);
  return nullptr;
}
}

static void* inspector(void*) {
  while (cpu_us() < 200000)
    for (int i = 0; i < 100; i++) {
      dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr);
      void* p = malloc(2000 + 100 * i);
      USE(p);
      free(p);
    }
  return nullptr;
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  pthread_t a = start_thread(thrower, nullptr), b = start_thread(inspector, nullptr);
  while (cpu_us() < 200000) {
    void* lib = load(argv[1]);
    call(lib, "touch");
    dlclose(lib);
  }
  pthread_join(a, nullptr);
  pthread_join(b, nullptr);
  return ok();
}
#endif
