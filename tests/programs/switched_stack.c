// Calls a function on a scratch stack far from the thread's own, as the system-call hook of a
// record-and-replay debugger does. The stub's unwind rule leads back to the original stack.
// expect: hook;burn
// expect: main;caller;on_scratch;hook;burn
#include "common.h"

void on_scratch(void (*function)(void), char* top);
#if defined(__x86_64__)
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
#else
__asm__(
    ".text\n.globl on_scratch\n.type on_scratch,%function\non_scratch:\n"
    ".cfi_startproc\n"
    "stp x29,x30,[sp,#-16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 29,-16\n.cfi_offset 30,-8\n"
    "mov x9,sp\n.cfi_def_cfa_register 9\n"
    "sub sp,x1,#16\n"
    "str x9,[sp]\n"
    ".cfi_escape 0x0f,0x05,0x8f,0x00,0x06,0x23,0x10\n"  // CFA = *(sp) + 16
    "blr x0\n"
    "ldr x9,[sp]\nmov sp,x9\n.cfi_def_cfa sp,16\n"
    "ldp x29,x30,[sp],#16\n.cfi_restore 29\n.cfi_restore 30\n.cfi_def_cfa_offset 0\n"
    "ret\n.cfi_endproc\n.size on_scratch,.-on_scratch\n");
#endif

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
