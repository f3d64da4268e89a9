// A recursive parser moves to a fresh stack whenever the present one runs low. The switching routine's unwind
// information leads back to the stack before. The stacks are mapped, from the heap, or filled to their ends.
// expect: main;mapped;parse;on_new_stack;parse;on_new_stack;parse;on_new_stack;parse;burn
// expect: main;from_heap;parse;on_new_stack;parse;burn
// expect: main;filled;parse;on_new_stack;parse;burn
// forbid: [truncated];burn
// forbid: [truncated];nap
#include "common.h"

__asm__(
    ".text\n"
    ".type on_new_stack, @function\n"
    "on_new_stack:\n"
    "  .cfi_startproc\n"
    "  push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
    "  mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
    "  mov %rdx, %rsp\n call *%rsi\n"
    "  leave\n .cfi_def_cfa %rsp, 8\n ret\n"
    "  .cfi_endproc\n"
    ".size on_new_stack, .-on_new_stack\n");
void on_new_stack(int argument, void (*function)(int), char* top);

enum { STACK_BYTES = 256 << 10 };

static char* stacks[40];
static int frames_on_each;

// A waiting thread shows no frame pointer, so this saves it.
NOINLINE static void nap(void) {
  usleep(30000);
  __asm__ volatile("" : : : "rbp");
}

NOINLINE static void parse(int depth) {
  char buffer[1000];
  __asm__ volatile("" : : "r"(buffer) : "memory");
  if (depth == 0) {
    burn(500);  // Under emulation, a sample of the shape before puts off the next one by over 0.1 s.
    nap();
  } else if (depth % frames_on_each == 0) {
    on_new_stack(depth - 1, parse, stacks[depth / frames_on_each - 1] + STACK_BYTES);
  } else {
    parse(depth - 1);
  }
  KEEP();
}

static inline __attribute__((always_inline)) void run(int count, int frames, int is_mapped) {
  for (int i = 0; i < count; i++) stacks[i] = is_mapped ? guarded(STACK_BYTES) : calloc(STACK_BYTES, 1);
  frames_on_each = frames;
  parse(count * frames);
  KEEP();
}

NOINLINE static void mapped(void) { run(3, 1, 1); }
NOINLINE static void from_heap(void) { run(40, 2, 0); }
NOINLINE static void filled(void) { run(4, 200, 1); }

static void spin_beside(int depth) {
  register void** object __asm__("r15") = (void**)stacks[1];
  for (long i = 0; i < 200000000; i++) __asm__ volatile("" : "+r"(i), "+r"(object) : "r"(depth));
}

// An object with a pointer to code looks like a stack. Reading on from it could fault, or wait for the
// program.
static void check_neighbours_stay_untouched(void) {
  unsigned char resident[8];
  stacks[1] = guarded(sizeof resident * 4096);
  *(void**)stacks[1] = (void*)spin_beside;
  on_new_stack(0, spin_beside, stacks[0] + STACK_BYTES);
  CHECK(mincore(stacks[1], sizeof resident * 4096, resident) == 0);
  for (size_t i = 1; i < sizeof resident; i++) CHECK((resident[i] & 1) == 0);
}

int main(void) {
  mapped();
  check_neighbours_stay_untouched();
  from_heap();
  filled();
  return ok();
}
