// Reaches the same deep recursion, at the same stack addresses, from two callers in turn, and ends
// in a different leaf under each. Outer frames remembered from an earlier sample would be wrong.
// expect: main;left;descend;left_leaf;burn
// expect: main;right;descend;right_leaf;burn
// forbid: left;right_leaf
// forbid: right;left_leaf
#include "common.h"

static void (*volatile leaf)(void);

NOINLINE static void left_leaf(void) {
  burn(5);
  KEEP();
}
NOINLINE static void right_leaf(void) {
  burn(5);
  KEEP();
}

NOINLINE static void descend(int depth) {
  char frame[512];
  USE(frame);
  if (depth)
    descend(depth - 1);
  else
    leaf();
  KEEP();
}

NOINLINE static void left(void) {
  leaf = left_leaf;
  descend(400);
  KEEP();
}
NOINLINE static void right(void) {
  leaf = right_leaf;
  descend(400);
  KEEP();
}

int main(void) {
  for (int i = 0; i < 50; i++) {
    left();
    right();
  }
  return ok();
}
