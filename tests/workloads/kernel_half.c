// Spends half of its CPU time computing and half in the kernel, in turns of about 0.3 ms.
// Prints each function's name and true CPU seconds.
// usage: kernel_half syscalls|faults [CPU_SECONDS]
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

enum { PAGE = 4096, REGION = 256 * PAGE };

NOINLINE static void compute(void) { spin(100000); }

NOINLINE static void make_system_calls(int zeros, char* region) {
  for (int i = 0; i < 8; i++) {
    if (read(zeros, region, REGION) != REGION) exit(1);
  }
}

NOINLINE static void take_page_faults(char* region) {
  for (int offset = 0; offset < REGION; offset += PAGE) ((volatile char*)region)[offset] = 1;
}

NOINLINE static void release_pages(char* region) {
  if (madvise(region, REGION, MADV_DONTNEED) != 0) exit(1);  // a tail call would leave no frame
}

static long lap_ns(void) {
  static long last;
  const long before = last;
  last = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return last - before;
}

int main(int argc, char** argv) {
  const int faults = argc > 1 && strcmp(argv[1], "faults") == 0;
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 2;
  const int zeros = open("/dev/zero", O_RDONLY);
  char* region = mmap(NULL, REGION, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (zeros < 0 || region == MAP_FAILED) return 1;
  madvise(region, REGION, MADV_NOHUGEPAGE);
  long user = 0, kernel = 0, release = 0;
  for (lap_ns(); to_seconds(user + kernel + release) < seconds;) {
    if (user < kernel + release) {
      compute();
      user += lap_ns();
    } else if (faults) {
      take_page_faults(region);
      kernel += lap_ns();
      release_pages(region);
      release += lap_ns();
    } else {
      make_system_calls(zeros, region);
      kernel += lap_ns();
    }
  }
  printf("compute %.9f\n", to_seconds(user));
  printf("%s %.9f\n", faults ? "take_page_faults" : "make_system_calls", to_seconds(kernel));
  if (faults) printf("release_pages %.9f\n", to_seconds(release));
  return 0;
}
