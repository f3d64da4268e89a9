// Computes by turns near the top of its stack and under 6 MB of recursion, and prints the CPU seconds of
// each. usage: deep_and_shallow FRAME_BYTES SECONDS
#include "tests/programs/common.h"

#include <alloca.h>

static long frame_bytes;
static long long deep_us, shallow_us;

NOINLINE static void deep_work(void) {
  const long long start = cpu_us();
  burn(150);
  deep_us += cpu_us() - start;
}

NOINLINE static void shallow_work(void) {
  const long long start = cpu_us();
  burn(50);
  shallow_us += cpu_us() - start;
}

NOINLINE static void descend(long bytes) {
  char* frame = alloca(frame_bytes);
  USE(frame);
  bytes > 0 ? descend(bytes - frame_bytes - 32) : deep_work();
  KEEP();
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  frame_bytes = strtol(argv[1], NULL, 10);
  while ((double)cpu_us() < strtod(argv[2], NULL) * 1e6) {
    shallow_work();
    descend(6000000);
  }
  printf("%f %f\n", (double)deep_us / 1e6, (double)shallow_us / 1e6);
}
