// With second.cpp: two static functions of one name, overloads, an inlined function and mutual recursion.
#include "work.h"

namespace {
__attribute__((noinline)) void helper() { SPIN(1); }
}  // namespace

__attribute__((noinline)) void overloaded(int /*unused*/) { SPIN(1); }

__attribute__((always_inline)) inline void inlined() { SPIN(1); }

__attribute__((noinline)) void even(int depth) {
  if (depth > 0) odd(depth - 1);
  if (depth == 0) helper();
  SPIN(1);
}

int main() {
  even(2);
  odd(1);
  overloaded(1);
  overloaded(1.0);
  inlined();
  return 0;
}
