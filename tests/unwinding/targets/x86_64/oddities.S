// Each oddity that real assembly and generated code have shown, in a program without libc. SAMPLE marks an
// instruction at which a sample is saved for the replay tests.

.macro SAMPLE name
  .pushsection .rodata
.Lname\@: .asciz "\name"
  .popsection
  nopl .Lname\@
.endm

.macro SUBTRACT bytes
  sub $\bytes, %rsp
  .cfi_adjust_cfa_offset \bytes
.endm

.macro PADDING count
  .rept \count
  inc %edx
  .endr
.endm

.macro RUN_GENERATED label
  lea \label - generated(%r15), %rdi
  call enter_generated
.endm

.text
.globl _start
_start:
  .cfi_startproc
  .cfi_undefined %rip
  xor %ebp, %ebp
  call main
  .cfi_endproc

main:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  call cipher
  call block_cost
  call aligned
  call interpret
  call enter_interpreter
  call interpret_framed
  call points_to_variable
  mov $3, %edi
  call grow

  mov $7, %edx
  call map_page
  mov %rax, %r15
  mov %rax, %rdi
  mov $generated, %esi
  mov $generated_end - generated, %ecx
  rep movsb
  RUN_GENERATED frameless
  RUN_GENERATED keeps_frame_pointer
  RUN_GENERATED pops_arguments
  RUN_GENERATED shares_frame
  RUN_GENERATED compiled_method
  call decoy
  lea opaque - generated(%r15), %rdi
  call enter_opaque
  call decoy
  call never_returns
  .cfi_endproc

// With the protection in edx.
map_page:
  .cfi_startproc
  mov $9, %eax
  xor %edi, %edi
  mov $4096, %esi
  mov $0x22, %r10d
  mov $-1, %r8
  xor %r9d, %r9d
  syscall
  ret
  .cfi_endproc

leaf:
  .cfi_startproc
  ret
  .cfi_endproc

// OpenSSL keeps the frame's address in rax, which its helpers leave alone or restore.
cipher:
  .cfi_startproc
  mov %rsp, %rax
  .cfi_def_cfa_register %rax
  sub $200, %rsp
  and $-64, %rsp
  call rounds
  mov %rax, %rsp
  .cfi_def_cfa_register %rsp
  ret
  .cfi_endproc
rounds:
  .cfi_startproc
  SAMPLE "a frame address in a scratch register"
  push %rax
  .cfi_adjust_cfa_offset 8
  lea 8(%rbp), %rax
  call one_round
  pop %rax
  .cfi_adjust_cfa_offset -8
  ret
  .cfi_endproc
one_round:
  .cfi_startproc
  SAMPLE "a scratch register that a helper has saved"
  ret
  .cfi_endproc

// x264 and dav1d call without a frame, and without unwind information.
block_cost:
  mov $row_cost, %r11d
  call rows_cost
  call *%r11
  pxor %xmm0, %xmm0
  ret
rows_cost:
  call row_cost
  call row_cost
  pxor %xmm0, %xmm0
  ret
row_cost:
  SAMPLE "calls with an empty frame"
  ret

// They also keep the old stack pointer in an aligned frame.
aligned:
  push %rbx
  mov %rsp, %r11
  and $-32, %rsp
  sub $96, %rsp
  call leaf
  mov %r11, 80(%rsp)
  xor %r11d, %r11d
  call leaf
  SAMPLE "the old stack pointer in an aligned frame"
  mov 80(%rsp), %rsp
  pop %rbx
  ret

// LuaJIT has one unwind entry for its interpreter and the helpers that this calls.
interpret:
  .cfi_startproc
  SUBTRACT 40
  movq $0, 32(%rsp)
  movq $0, 24(%rsp)
  call short_helper
  call long_helper
  .cfi_remember_state
  SUBTRACT -40
  ret
  .cfi_restore_state
short_helper:
  SAMPLE "a helper inside another unwind entry"
  ret
long_helper:
  SAMPLE "a long helper inside another unwind entry"
  PADDING 24
  call leaf
  PADDING 1
  ret
  .cfi_endproc

// The entry describes the finished frame from its first instruction on, and no return is in sight.
enter_interpreter:
  .cfi_startproc
  .cfi_def_cfa_offset 48
  .cfi_offset %rbp, -16
  .cfi_offset %rbx, -24
  push %rbp
  push %rbx
  sub $24, %rsp
  mov $1f, %eax
  jmp *%rax
1:add $24, %rsp
  pop %rbx
  pop %rbp
  ret
  .cfi_endproc

interpret_framed:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  call 1f
  .cfi_remember_state
  pop %rbp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_restore_state
1:SAMPLE "a helper inside the entry of a function with a frame pointer"
  ret
  .cfi_endproc

// gcc may use rbp for the address of a variable, which looks like the making of a frame.
points_to_variable:
  .cfi_startproc
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  push $after_call
  .cfi_adjust_cfa_offset 8
  push $0
  .cfi_adjust_cfa_offset 8
  SAMPLE "rbp about to point to a variable"
  mov %rsp, %rbp
  call leaf
  SUBTRACT -16
  pop %rbp
  .cfi_adjust_cfa_offset -8
  .cfi_restore %rbp
  ret
  .cfi_endproc

// Moves to a new stack edi times.
grow:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %rdi
  test %edi, %edi
  jz 1f
  xor %edx, %edx
  call map_page  // keeps the stacks apart
  mov $3, %edx
  call map_page
  mov (%rsp), %edi
  dec %edi
  lea 4096 - 16(%rax), %rsp
  call grow
  jmp 2f
1:SAMPLE "a chain of three foreign stacks"
2:leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc

.macro ENTRANCE name
\name:
  .cfi_startproc
  SUBTRACT 24
  mov %rdi, %rax
  mov $callback, %edi
  lea 8(%rsp), %rsi
  call *%rax
  SUBTRACT -24
  ret
  .cfi_endproc
.endm
ENTRANCE enter_generated
ENTRANCE enter_opaque

callback:
  .cfi_startproc
  SAMPLE "a callback from generated code"
  ret
  .cfi_endproc

// Leaves a chain of return addresses, which ends in a call through a pointer.
decoy:
  .cfi_startproc
  SUBTRACT 56
  mov $leaf, %edi
  call enter_opaque
  SUBTRACT -56
  ret
  .cfi_endproc

// Its frame holds an old return address, and another function follows its last call.
never_returns:
  push $after_call
  call quit
  call leaf
after_call:
  ret
quit:
  .cfi_startproc
  SAMPLE "truncated: a call that never returns, without unwind information"
  mov $60, %eax
  xor %edi, %edi
  syscall
  hlt
  .cfi_endproc

// The rest runs from a copy. rdi is a callback, and rsi a word of the caller's.
generated:
frameless:
  push %rbp
  sub $32, %rsp
  mov $12345, %ebp
  call 1f
  add $32, %rsp
  pop %rbp
  ret
1:sub $8, %rsp
  SAMPLE "generated code without a frame pointer"
  call *%rdi
  add $8, %rsp
  ret

keeps_frame_pointer:
  sub $24, %rsp
  SAMPLE "generated code that leaves the frame pointer alone"
  call *%rdi
  add $24, %rsp
  ret

pops_arguments:
  sub $8, %rsp
  push $1
  push $2
  call 1f
  add $8, %rsp
  ret
1:SAMPLE "generated code that takes its arguments off the stack"
  ret $16

// PCRE2's routines move their return address into their caller's frame.
shares_frame:
  sub $24, %rsp
  call 1f
  add $24, %rsp
  ret
1:pop %rax
  mov %rax, 8(%rsp)
  xor %eax, %eax
  SAMPLE "a generated routine that shares its caller's frame"
  mov 8(%rsp), %rax
  push %rax
  ret

// HotSpot's compiled code calls the interpreter through an adapter, which makes room for the arguments.
compiled_method:
  sub $24, %rsp
  mov %rbp, 16(%rsp)
  call 1f
  add $16, %rsp
  pop %rbp
  ret
1:jmp 2f
2:mov (%rsp), %rax
  lea 8(%rsp), %rcx
  sub $24, %rsp
  mov %rax, (%rsp)
  push %rbp
  mov %rsp, %rbp
  push %rcx
  push $0
  SAMPLE "HotSpot's interpreter below a compiled method"
  mov -8(%rbp), %rcx
  mov 8(%rbp), %rax
  mov (%rbp), %rbp
  mov %rcx, %rsp
  jmp *%rax

// Nothing tells the size of this frame, in which the decoy's return addresses lie.
opaque:
  mov %rsp, (%rsi)
  sub $248, %rsp
  push %rsi
  push %rsi
  call leaf_of_opaque
  SAMPLE "gap: generated code whose frame holds dead ones"
  pop %rsi
  mov (%rsi), %rsp
  ret
leaf_of_opaque:
  ret
generated_end:

.section .note.GNU-stack, "", @progbits
