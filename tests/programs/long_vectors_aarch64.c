// Takes signals on its alternate stack while its SVE registers are so long that they outgrow the context, and
// the kernel appends them to the frame. They must be as they were when the handler returns.
// expect: main;hold_vector
// expect: on_signal;burn
#include "common.h"

#include <sys/prctl.h>
#include <sys/time.h>

enum { VECTOR_BYTES = 256, STACK = 128 << 10, SIGNALS = 10 };
static char* alternate;
static volatile long signals;

NOINLINE static void on_signal(int sig) {
  CHECK((char*)&sig > alternate && (char*)&sig < alternate + STACK);
  burn(10);
  __asm__ volatile(".arch_extension sve\n dup z20.b, #0" ::: "v20");
  signals++;
}

// Keeps `bytes` in a register until one more signal has been handled.
NOINLINE static void hold_vector(char* bytes) {
  const long before = signals;
  long now;
  __asm__ volatile(
      ".arch_extension sve\n ldr z20, [%1]\n"
      "1: ldr %0, [%2]\n cmp %0, %3\n b.eq 1b\n"
      "str z20, [%1]"
      : "=&r"(now)
      : "r"(bytes), "r"(&signals), "r"(before)
      : "v20", "cc", "memory");
}

int main(void) {
  if ((prctl(PR_SVE_SET_VL, VECTOR_BYTES) & PR_SVE_VL_LEN_MASK) != VECTOR_BYTES)
    skip_for_machine("the CPU has no SVE vectors of 256 bytes");
  alternate = guarded(STACK);
  CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = STACK}, NULL) == 0);
  handle(SIGVTALRM, on_signal, SA_ONSTACK);
  const struct itimerval timer = {{0, 40000}, {0, 40000}};
  CHECK(setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
  while (signals < SIGNALS) {
    char bytes[VECTOR_BYTES];
    memset(bytes, 7, sizeof bytes);
    hold_vector(bytes);
    CHECK(bytes[0] == 7 && bytes[VECTOR_BYTES - 1] == 7);
  }
  change_mask(SIG_BLOCK, SIGVTALRM);
  return ok();
}
