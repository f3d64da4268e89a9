// For -fsplit-stack: a recursion that needs many segments.
#include "target.h"

NOINLINE static void spin(void) {
  for (long i = 0; i < 400000000; i++) __asm__ volatile("" : "+r"(i));
}

NOINLINE static void descend(int depth) {
  char buffer[2000];
  USE(buffer);
  depth > 0 ? descend(depth - 1) : spin();
  USE(buffer);
}

int main(void) {
  descend(100);
  return 0;
}
