// Defines on_scratch and on_bare_stack.
#pragma once

#define TRAP() __asm__ volatile("int3")

__asm__(
    ".text\n"
    "on_scratch:\n"
    "  .cfi_startproc\n"
    "  mov %rsp,%rax\n"
    "  .cfi_def_cfa %rax,8\n"
    "  lea -16(%rsi),%rsp\n"
    "  mov %rax,(%rsp)\n"
    "  .cfi_escape 0x0f,0x05,0x77,0x00,0x06,0x23,0x08\n"  // CFA = *rsp + 8
    "  call *%rdi\n"
    "  mov (%rsp),%rsp\n"
    "  .cfi_def_cfa %rsp,8\n"
    "  ret\n"
    "  .cfi_endproc\n"
    "on_bare_stack:\n"  // as Ruby starts a fiber
    "  movq $0,-8(%rsi)\n"
    "  lea -8(%rsi),%rsp\n"
    "  jmp *%rdi\n");
