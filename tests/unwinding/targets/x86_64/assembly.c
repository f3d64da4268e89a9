// Hand-written and generated code, without unwind information or with some that is wrong.
#include <string.h>

#include "../target.h"

typedef void (*callback)(void);
void pushes(callback function);
void aligns(callback function);
void declares_nothing(callback function);
void dispatches(long which);
__asm__(
    ".text\n"
    "pushes:\n"
    "  push %rbx\n push %rbp\n sub $24,%rsp\n"
    "  mov $3,%ebp\n mov %rdi,%rbx\n"
    "1:call *%rbx\n dec %ebp\n jnz 1b\n"
    "  add $24,%rsp\n pop %rbp\n pop %rbx\n ret\n"
    "aligns:\n"
    "  push %r12\n mov %rsp,%r12\n and $-64,%rsp\n sub $128,%rsp\n"
    "  call *%rdi\n"
    "  mov %r12,%rsp\n pop %r12\n ret\n"
    "declares_nothing:\n"
    "  .cfi_startproc\n"
    "  push %rbx\n push %rbp\n push %rdi\n xor %ebp,%ebp\n"
    "  call *%rdi\n"
    "  pop %rdi\n pop %rbp\n pop %rbx\n ret\n"
    "  .cfi_endproc\n"
    "dispatches:\n"
    "  push %rbx\n lea 2f(%rip),%rbx\n lea (%rbx,%rdi,2),%rbx\n jmp *%rbx\n"
    "2:inc %eax\n inc %eax\n pop %rbx\n ret\n");

static volatile int counter = 40;

NOINLINE static void leaf(void) { counter++; }

// Its frame is found through rbp, which the assembly has to be seen to save.
NOINLINE static void through(void (*routine)(callback)) {
  char array[counter];
  USE(array);
  routine(leaf);
  USE(array);
}

static void* generate(const char* code, size_t size) {
  char* page = separate_stack();
  memcpy(page + 64, code, size);
  mprotect(page, getpagesize(), PROT_READ | PROT_EXEC);
  return page + 64;
}

int main(void) {
  through(pushes);
  through(aligns);
  through(declares_nothing);
  dispatches(1);

  // push %rbp; mov %rsp,%rbp; sub $16,%rsp; call *%rdi; add $16,%rsp; pop %rbp; ret
  static const char framed[] = "\x55\x48\x89\xe5\x48\x83\xec\x10\xff\xd7\x48\x83\xc4\x10\x5d\xc3";
  through(generate(framed, sizeof framed));

  // CPython's trampoline: sub $8,%rsp; call *%rcx; add $8,%rsp; ret
  static const char python[] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
  void (*trampoline)(int, int, int, callback) = generate(python, sizeof python);
  trampoline(0, 0, 0, leaf);
  return 0;
}
