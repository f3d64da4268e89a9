// Generated code that cannot be unwound, whose frame is full of old return addresses that unwind to the root.
#include <string.h>

#include "../target.h"

typedef void (*routine)(void (*)(void), long*);

static routine opaque;
static volatile int counter;

NOINLINE static void leaf(void) { counter++; }
NOINLINE static void native(void (*function)(void), long* word) {
  function();
  USE(word);
}

NOINLINE static void run(routine code, void (*function)(void)) {
  long word = 0;
  __asm__("" : "+r"(code), "+r"(function));
  code(function, &word);
  KEEP();
}

NOINLINE static void recurse(int depth, routine code) {
  depth > 0 ? recurse(depth - 1, code) : run(code, leaf);
  KEEP();
}

NOINLINE static void enters_deep(void) { recurse(3, opaque); }
NOINLINE static void stays_native(void) { recurse(3, native); }

NOINLINE static void jumps_there(void) {
  long word = 0;
  stays_native();
  USE(&word);
  static long kept;
  opaque(leaf, &kept);
}

int main(void) {
  // mov %rsp,(%rsi); sub $1016,%rsp; push %rsi; push %rsi; call *%rdi; pop %rsi; mov (%rsi),%rsp; ret
  static const char code[] = "\x48\x89\x26\x48\x81\xec\xf8\x03\0\0\x56\x56\xff\xd7\x5e\x48\x8b\x26\xc3";
  char* page = separate_stack();
  memcpy(page + 64, code, sizeof code);
  mprotect(page, getpagesize(), PROT_READ | PROT_EXEC);
  opaque = (routine)(page + 64);

  // Each leaves frames for the next call, which has a part of the same path.
  void (*const decoys[])(void) = {stays_native, enters_deep, jumps_there};
  for (int i = 0; i < 3; i++) {
    decoys[i]();
    run(opaque, leaf);
    run(native, decoys[i]);
    run(opaque, leaf);
    run(opaque, decoys[i]);
    recurse(1, opaque);
  }
  return 0;
}
