#include "work.h"

namespace {
__attribute__((noinline)) void helper() { SPIN(2); }
}  // namespace

__attribute__((noinline)) void overloaded(double /*unused*/) { SPIN(1); }

__attribute__((noinline)) void odd(int depth) {
  even(depth - 1);
  helper();
  SPIN(1);
}
