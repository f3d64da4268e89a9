// Replaces dl_iterate_phdr with one that allocates, as programs do that cache the list for their unwinder.
#include "truth.h"
// After it, since it chooses the features of libc.
#include <link.h>

extern "C" int dl_iterate_phdr(int (*callback)(dl_phdr_info*, size_t, void*), void* data) {
  free(used(malloc(100)));
  return reinterpret_cast<decltype(&dl_iterate_phdr)>(dlsym(RTLD_NEXT, "dl_iterate_phdr"))(callback, data);
}

NOINLINE void leaks() { used(operator new(100)); }

int main() {
  leaks();
  state_truth("leaks", 1, 100, 100);
}
