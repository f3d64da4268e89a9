// Calls into a Go library from a thread that has an alternate stack, as Rust's threads do.
#include <signal.h>
#include <stdio.h>

unsigned long SpinInGo(void);

int main(void) {
  static char memory[64 << 10];
  const stack_t alternate = {.ss_sp = memory, .ss_size = sizeof memory};
  if (sigaltstack(&alternate, NULL) != 0) return 1;
  printf("%lu\n", SpinInGo());
  return 0;
}
