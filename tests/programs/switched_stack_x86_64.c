// Calls a function on a scratch stack far from the thread's own, as the system-call hook of a
// record-and-replay debugger does. The stub's unwind rule leads back to the original stack.
// expect: hook;burn
// expect: main;caller;on_scratch;hook;burn
#include "common.h"

void on_scratch(void (*function)(void), char* top);
__asm__(
    ".text\n.globl on_scratch\n.type on_scratch,@function\non_scratch:\n"
    ".cfi_startproc\n"
    "mov %rsp,%rax\n.cfi_def_cfa %rax,8\n"
    "lea -16(%rsi),%rsp\n"
    "mov %rax,(%rsp)\n"
    ".cfi_escape 0x0f,0x05,0x77,0x00,0x06,0x23,0x08\n"  // CFA = *(rsp) + 8
    "call *%rdi\n"
    "mov (%rsp),%rsp\n.cfi_def_cfa %rsp,8\n"
    "ret\n.cfi_endproc\n.size on_scratch,.-on_scratch\n");

enum { SCRATCH = 64 * 1024 };

NOINLINE static void hook(void) {
  burn(400);
  KEEP();
}
NOINLINE static void caller(void) {
  on_scratch(hook, guarded(SCRATCH) + SCRATCH);
  KEEP();
}

int main(void) {
  caller();
  return ok();
}
