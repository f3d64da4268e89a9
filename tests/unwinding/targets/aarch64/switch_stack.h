// Defines on_scratch and on_bare_stack.
#pragma once

#define TRAP() __asm__ volatile("brk #0")

__asm__(
    ".text\n"
    "on_scratch:\n"
    "  .cfi_startproc\n"
    "  mov x9, sp\n"
    "  .cfi_def_cfa x9, 0\n"
    "  sub sp, x1, #16\n"
    "  stp x9, x30, [sp]\n"
    "  .cfi_escape 0x0f,0x03,0x8f,0x00,0x06\n"  // CFA = *sp
    "  .cfi_escape 0x10,0x1e,0x02,0x8f,0x08\n"  // x30 is at sp + 8
    "  blr x0\n"
    "  ldp x9, x30, [sp]\n"
    "  .cfi_def_cfa x9, 0\n"
    "  .cfi_restore x30\n"
    "  mov sp, x9\n"
    "  ret\n"
    "  .cfi_endproc\n"
    "on_bare_stack:\n"
    "  mov x30, #0\n"
    "  mov sp, x1\n"
    "  br x0\n");
