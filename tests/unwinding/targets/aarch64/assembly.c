// Hand-written and generated code, without unwind information or with some that is wrong.
#include <string.h>
#include <sys/auxv.h>

#include "../target.h"

typedef void (*callback)(void);
void pushes(callback function);
void aligns(callback function);
void declares_nothing(callback function);
void keeps_link(callback function);
void far_away(callback function);
void holds_vectors(callback function);
void dispatches(long which);
__asm__(
    ".text\n"
    "pushes:\n"
    "  stp x19, x29, [sp, #-48]!\n str x30, [sp, #24]\n stp d8, d9, [sp, #-16]!\n"
    "  mov x29, #3\n mov x19, x0\n"
    "1:blr x19\n subs x29, x29, #1\n b.ne 1b\n"
    "  ldp d8, d9, [sp], #16\n ldr x30, [sp, #24]\n ldp x19, x29, [sp], #48\n ret\n"
    "aligns:\n"
    "  hint #25\n stp x20, x30, [sp, #-16]!\n mov x20, sp\n sub x9, sp, #128\n and sp, x9, #-64\n"  // paciasp
    "  blr x0\n"
    "  mov sp, x20\n ldp x20, x30, [sp], #16\n hint #29\n ret\n"
    "declares_nothing:\n"
    "  .cfi_startproc\n"
    "  sub sp, sp, #1, lsl #12\n stp x29, x30, [sp, #32]\n mov x29, #0\n"
    "  blr x0\n"
    "  ldp x29, x30, [sp, #32]\n add sp, sp, #1, lsl #12\n ret\n"
    "  .cfi_endproc\n"
    "keeps_link:\n"
    "  str x21, [sp, #-16]!\n mov x21, x30\n"
    "  blr x0\n"
    "  mov x9, x21\n ldr x21, [sp], #16\n ret x9\n"
    "far_away:\n"  // two veneers, as linkers write them
    "  adrp x16, 1f\n add x16, x16, :lo12:1f\n br x16\n"
    "1:ldr x16, 2f\n adr x17, .\n add x16, x16, x17\n br x16\n"
    "2:.quad pushes - 1b - 4\n"
    "holds_vectors:\n"
    "  .cfi_startproc\n"
    "  str x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x30, -16\n"
    "  .inst 0x043f57df\n"                                               // addvl sp, sp, #-2
    "  .cfi_escape 0x0f,0x08,0x8f,0x10,0x92,0x2e,0x00,0x40,0x1e,0x22\n"  // CFA = sp + 16 + VG * 16
    "  blr x0\n"
    "  .inst 0x043f505f\n .cfi_def_cfa sp, 16\n"
    "  ldr x30, [sp], #16\n .cfi_def_cfa_offset 0\n .cfi_restore x30\n ret\n"
    "  .cfi_endproc\n"
    "dispatches:\n"
    "  str x19, [sp, #-16]!\n adr x19, 2f\n add x19, x19, x0, lsl #2\n br x19\n"
    "2:add x0, x0, #1\n add x0, x0, #1\n ldr x19, [sp], #16\n ret\n");

static volatile int counter = 40;

NOINLINE static void leaf(void) { counter++; }

// Its frame is found through x29, which the assembly has to be seen to save.
NOINLINE static void through(void (*routine)(callback)) {
  char array[counter];
  USE(array);
  routine(leaf);
  USE(array);
}

// Its frame is found through the stack pointer, which a callee's frame record does not give.
NOINLINE static void from_fixed_frame(void (*routine)(callback)) {
  routine(leaf);
  KEEP();
}

static void* generate(const unsigned* code, size_t size) {
  char* page = separate_stack();
  memcpy(page + 64, code, size);
  __builtin___clear_cache(page + 64, page + 64 + size);
  mprotect(page, getpagesize(), PROT_READ | PROT_EXEC);
  return page + 64;
}

int main(void) {
  through(pushes);
  through(aligns);
  through(declares_nothing);
  through(keeps_link);
  through(far_away);
  if (getauxval(AT_HWCAP) & HWCAP_SVE) through(holds_vectors);
  dispatches(1);

  // As in Java: sub sp, sp, #32; stp x29, x30, [sp, #16]; add x29, sp, #16; blr x0; and back
  static const unsigned record_on_top[] = {0xd10083ff, 0xa9017bfd, 0x910043fd, 0xd63f0000,
                                           0xa9417bfd, 0x910083ff, 0xd65f03c0};
  // As in V8's entry: stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; and back
  static const unsigned record_below[] = {0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0};
  through(generate(record_on_top, sizeof record_on_top));
  from_fixed_frame(generate(record_below, sizeof record_below));

  // CPython's trampoline: stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; and back
  static const unsigned python[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0060, 0xa8c17bfd, 0xd65f03c0};
  void (*trampoline)(int, int, int, callback) = generate(python, sizeof python);
  trampoline(0, 0, 0, leaf);
  return 0;
}
