#pragma once

#include <ctime>

// Uses UNITS of 40 ms of CPU time, in the function that names it.
#define SPIN(UNITS)                                                                      \
  for (const auto end = std::clock() + (UNITS)*CLOCKS_PER_SEC / 25; std::clock() < end;) \
    for (volatile int step = 0; step < 1'000'000;) step = step + 1

void even(int depth);
void odd(int depth);
void overloaded(int);
void overloaded(double);
