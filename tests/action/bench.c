// The program of the repository in steps_test.py, whose commits change PARSE and RENDER.
#include <stdio.h>

#ifndef PARSE
#define PARSE 1
#endif
#ifndef RENDER
#define RENDER 1
#endif

__attribute__((noinline)) static double parse(double value) {
  for (long i = 0; i < PARSE * 1000000L; i++) value = value * 0.999 + 1.5;
  return value;
}

__attribute__((noinline)) static double render(double value) {
  for (long i = 0; i < RENDER * 1000000L; i++) value = value * 0.998 + 2.5;
  return value;
}

int main(int argc, char** argv) {
  (void)argv;
  printf("%f\n", render(parse(argc)));
  return 0;
}
