// Generated code whose instructions do not show the way out. The argument says how its unwind information is
// given: "libgcc", "jitdump", "gdb" or "none".
#include <elf.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../target.h"

void __register_frame(void* frames);
void __deregister_frame(void* frames);

// push %rbp; sub $N,%rsp; xor %ebp,%ebp; call *%rdi; lea 2(%rip),%rax; jmp *%rax; add $N,%rsp; pop %rbp; ret
static const char query[] =
    "\x55\x48\x83\xec?\x31\xed\xff\xd7\x48\x8d\x05\2\0\0\0\xff\xe0\x48\x83\xc4?\x5d\xc3";

struct __attribute__((packed, aligned(8))) frames {
  uint32_t cie_length, cie_id;
  uint8_t cie[16];
  uint32_t fde_length, cie_distance;
  char* start;
  uint64_t size;
  uint8_t rules[16];
  uint32_t end;
};

static struct frames generate(char* code, uint8_t frame_bytes) {
  memcpy(code, query, sizeof query);
  code[4] = code[21] = (char)frame_bytes;
  return (struct frames){
      20,
      0,
      {1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1},
      36,
      28,
      code,
      sizeof query,
      {0x41, 0x0e, 16, 0x86, 2, 0x44, 0x0e, frame_bytes + 16, 0x51, 0x0e, 16, 0x41, 0x0e, 8}};
}

static int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void write_to_jitdump(const struct frames* frames) {
  static FILE* dump;
  if (dump == NULL) {
    char name[32];
    snprintf(name, sizeof name, "jit-%d.dump", getpid());
    dump = fopen(name, "w+");
    const uint32_t header[10] = {0x4A695444, 1, sizeof header, EM_X86_64, 0, getpid()};
    fwrite(header, sizeof header, 1, dump);
    if (mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) abort();
  }
  const uint64_t now = clock_ns(CLOCK_MONOTONIC);
  const uint64_t unwinding[] = {4 | (40 + sizeof *frames) << 32, now, sizeof *frames, 0, 0};
  fwrite(unwinding, sizeof unwinding, 1, dump);
  fwrite(frames, sizeof *frames, 1, dump);
  const uint64_t load[] = {(56UL + 8) << 32,        now,          0, (uint64_t)frames->start,
                           (uint64_t)frames->start, frames->size, 0};
  fwrite(load, sizeof load, 1, dump);
  fwrite("query\0\0", 8, 1, dump);
  fflush(dump);
}

struct object {
  struct object *next, *previous;
  void* file;
  uint64_t size;
  Elf64_Ehdr header;
  Elf64_Shdr sections[3];
  char names[16];
  struct frames frames;
};

struct {
  uint32_t version, action;
  struct object *relevant, *first;
} __jit_debug_descriptor = {1};

static void list_for_gdb(const struct frames* frames) {
  const size_t start = offsetof(struct object, header);
  struct object* object = malloc(sizeof *object);
  *object = (struct object){
      __jit_debug_descriptor.first,
      NULL,
      &object->header,
      sizeof *object - start,
      {"\177ELF\2\1\1", ET_REL, EM_X86_64, 1, 0, 0, sizeof(Elf64_Ehdr), 0, sizeof(Elf64_Ehdr), 0, 0,
       sizeof(Elf64_Shdr), 3, 1},
      {{},
       {0, SHT_STRTAB, 0, 0, offsetof(struct object, names) - start, sizeof object->names},
       {1, SHT_PROGBITS, SHF_ALLOC, 0, offsetof(struct object, frames) - start, sizeof *frames}},
      "\0.eh_frame",
      *frames};
  __jit_debug_descriptor.action = 1;
  __jit_debug_descriptor.relevant = __jit_debug_descriptor.first = object;
}

static int is_in_libgcc;

NOINLINE static void callback(void) {
  void* frames[16];
  if ((backtrace(frames, 16) > 4) != is_in_libgcc) abort();
  for (const int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 100000000;
       clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int i = 0; i < 50000; i++) __asm__ volatile("" : "+r"(i));
  }
}

NOINLINE static void run_query(char* code) {
  ((void (*)(void (*)(void)))code)(callback);
  KEEP();
}

int main(int argc, char** argv) {
  char* page = separate_stack();
  mprotect(page, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC);
  const char* way = argv[argc - 1];
  is_in_libgcc = strcmp(way, "libgcc") == 0;
  // gdb's list has no times, so there the second function cannot take the first one's place.
  for (int round = 0; round < 2; round++) {
    char* code = page + 64 + (strcmp(way, "gdb") == 0 ? 64 * round : 0);
    struct frames frames = generate(code, round == 0 ? 48 : 96);
    if (is_in_libgcc) __register_frame(&frames);
    if (strcmp(way, "jitdump") == 0) write_to_jitdump(&frames);
    if (strcmp(way, "gdb") == 0) list_for_gdb(&frames);
    run_query(code);
    if (is_in_libgcc) __deregister_frame(&frames);
  }
  return 0;
}
