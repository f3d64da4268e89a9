// Computes 2000 calls deep, and then below a single 256 KiB frame. In both
// cases main is much further from the stack pointer than a typical stack copy reaches.
// expect: main;recursive_phase;descend;burn
// expect: main;wide_frame;burn
#include "common.h"

NOINLINE static int descend(int depth) {
  char locals[96];
  int levels = 0;
  USE(locals);
  if (depth)
    levels = descend(depth - 1) + 1;
  else
    burn(250);
  USE(locals);
  return levels;
}

NOINLINE static void recursive_phase(void) { CHECK(descend(2000) == 2000); }

NOINLINE static void wide_frame(void) {
  char buffer[256 << 10];
  USE(buffer);
  burn(250);
  USE(buffer);
}

int main(void) {
  recursive_phase();
  wide_frame();
  return ok();
}
