// Forks with so many pages mapped that one fork outlasts a sampling period; older kernels
// start a fork again if a signal arrives during it. A second thread computes meanwhile.
// expect: main;snapshot
#include "common.h"

static void* background(void* arg) {
  burn(150);
  return arg;
}

NOINLINE static void snapshot(void) {
  long long before = cpu_us();
  pid_t pid = fork();
  if (pid == 0) _exit(0);
  long long took = cpu_us() - before;
  reap(pid);
  if (took > 1000000) FAIL("one fork used %lld ms of CPU", took / 1000);
}

int main(void) {
  // One written page makes fork copy the region's page tables; the rest share the zero page.
  size_t size = 768u << 20;
  volatile char* heap =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(heap != MAP_FAILED);
  madvise((void*)heap, size, MADV_NOHUGEPAGE);
  heap[0] = 1;
  for (size_t i = 0; i < size; i += 4096) (void)heap[i];
  pthread_t t = start_thread(background, NULL);
  long long end = cpu_us() + 150000;
  while (cpu_us() < end) snapshot();
  pthread_join(t, NULL);
  return ok();
}
