// Reaches deep recursion through one indirect call from several callers in turn. One leaves most of its frame
// untouched, so the return addresses of the last recursion are still there, and none of them is its caller.
// expect: main;dispatch;left;descend;left_leaf;burn
// expect: main;dispatch;right;descend;right_leaf;burn
// expect: main;dispatch;sparse;sparse_leaf;burn
// forbid: left;right_leaf
// forbid: right;left_leaf
// forbid: descend;sparse_leaf
// forbid: left;sparse_leaf
// forbid: right;sparse_leaf
#include "common.h"

NOINLINE static void left_leaf(void) {
  burn(45);
  KEEP();
}
NOINLINE static void right_leaf(void) {
  burn(45);
  KEEP();
}
NOINLINE static void sparse_leaf(void) {
  burn(45);
  KEEP();
}

NOINLINE static void descend(int depth, void (*leaf)(void)) {
  char frame[1000];
  USE(frame);
  depth ? descend(depth - 1, leaf) : leaf();
  KEEP();
}

NOINLINE static void left(void) {
  descend(600, left_leaf);
  KEEP();
}
NOINLINE static void right(void) {
  descend(600, right_leaf);
  KEEP();
}

NOINLINE static void sparse(int levels) {
  char untouched[100100];
  USE(untouched);
  levels ? sparse(levels - 1) : sparse_leaf();
  KEEP();
}

NOINLINE static void dispatch(void (*function)(void)) {
  function();
  KEEP();
}
NOINLINE static void one_sparse(void) { sparse(0); }
NOINLINE static void four_sparse(void) { sparse(3); }

static void* nothing(void* unused) { return unused; }

int main(void) {
  void (*const order[])(void) = {left,  left, right, right,       one_sparse, left,
                                 right, left, left,  four_sparse, right};
  // A stack is read in another way once there have been threads.
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) dispatch(order[i]);
    pthread_join(start_thread(nothing, NULL), NULL);
  }
  return ok();
}
