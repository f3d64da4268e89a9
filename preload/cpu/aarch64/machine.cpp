#include "preload/handler/machine.h"

#include <linux/audit.h>

#include "preload/handler/memory.h"

// Unwinders know a signal frame by these two instructions, provided that no unwind rule covers the address
// before them.
asm(R"(
  .pushsection .text
  .balign 4
  .globl prof_return_from_signal
  .hidden prof_return_from_signal
  .type prof_return_from_signal, %function
  nop
prof_return_from_signal:
  mov x8, #139
  svc #0
  .size prof_return_from_signal, . - prof_return_from_signal
  .popsection
)");

asm(R"(
  .pushsection .text
  .balign 4
  .globl prof_system_call, prof_gate
  .hidden prof_system_call, prof_gate
  .type prof_system_call, %function
prof_system_call:
  .cfi_startproc
  mov x8, x0
  ldp x4, x5, [x1, #32]
  ldp x2, x3, [x1, #16]
  ldp x0, x1, [x1]
.Lown_gate:
  svc #0
  ret
  .cfi_endproc
  .size prof_system_call, . - prof_system_call
  .popsection
  .pushsection .data
  .balign 8
prof_gate:
  .quad .Lown_gate
  .popsection
)");

asm(R"(
  .pushsection .text
  .balign 4
  .globl prof_call_with_registers
  .hidden prof_call_with_registers
  .type prof_call_with_registers, %function
prof_call_with_registers:
  .cfi_startproc
  mov x9, sp
  mov x10, x29
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  cmp x2, #0
  csel x2, x29, x2, eq
  sub sp, x2, #272
  .irp register, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
  str xzr, [sp, #8 * \register]
  .endr
  .irp register, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
  str x\register, [sp, #8 * \register]
  .endr
  stp x10, x30, [sp, #8 * 29]
  stp x9, x30, [sp, #8 * 31]
  mov x9, x0
  mov x0, x1
  mov x1, sp
  blr x9
  mov sp, x29
  ldp x29, x30, [sp], #16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size prof_call_with_registers, . - prof_call_with_registers
  .popsection
)");

// The compiler calls these for copies of its own, and a sanitizer would intercept libc's.
asm(R"(
  .pushsection .text
  .balign 4
  .globl memcpy, memset
  .hidden memcpy, memset
  .type memcpy, %function
  .type memset, %function
memcpy:
  .cfi_startproc
  mov x3, x0
1:
  cmp x2, #32
  b.lo 2f
  ldp q0, q1, [x1], #32
  stp q0, q1, [x3], #32
  sub x2, x2, #32
  b 1b
2:
  cbz x2, 3f
  ldrb w4, [x1], #1
  strb w4, [x3], #1
  sub x2, x2, #1
  b 2b
3:
  ret
  .cfi_endproc
  .size memcpy, . - memcpy
memset:
  .cfi_startproc
  mov x3, x0
  dup v0.16b, w1
1:
  cmp x2, #32
  b.lo 2f
  stp q0, q0, [x3], #32
  sub x2, x2, #32
  b 1b
2:
  cbz x2, 3f
  strb w1, [x3], #1
  sub x2, x2, #1
  b 2b
3:
  ret
  .cfi_endproc
  .size memset, . - memset
  .popsection
)");

namespace prof {
namespace {

constexpr uint32_t kCallInstruction = 0xd4000001;      // svc #0
constexpr uint32_t kLoadSigreturnNumber = 0xd2801168;  // mov x8, #139
constexpr int kNumberRegister = 8;
constexpr int kLinkRegister = 30;

// Zeros where the code cannot be read.
template <size_t kCount>
std::array<uint32_t, kCount> instructions_at(uint64_t address, Expect expect) {
  std::array<uint32_t, kCount> code = {};
  read_memory(reinterpret_cast<char*>(code.data()), address, sizeof code, expect);
  return code;
}

// The kernel's frame is the siginfo, the context with its list of records, and then a frame record.
struct FrameRecord {
  uint64_t frame_pointer;
  uint64_t return_address;
};

uint64_t signal_frame_start(const ucontext_t* context) { return address_of(context) - sizeof(siginfo_t); }

// Records that outgrow the context, as those of long SVE vectors do, go on after it. This one says where.
extra_context* find_extra_records(const ucontext_t& context) {
  for (uint64_t at = address_of(+context.uc_mcontext.__reserved);;) {
    const auto* record = to_pointer<const _aarch64_ctx>(at);
    if (record->magic == EXTRA_MAGIC) return to_pointer<extra_context>(at);
    if (record->size == 0) return nullptr;
    at += record->size;
  }
}

}  // namespace

const uint32_t kAuditArchitecture = AUDIT_ARCH_AARCH64;

// A jump into the middle of libc would fault where branch targets are checked.
uint64_t find_gate(uint64_t) { return 0; }

uint64_t program_counter(const ucontext_t& context) { return context.uc_mcontext.pc; }

uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.sp; }

void copy_registers(const ucontext_t& context, Registers& registers) {
  for (int i = 0; i <= kLinkRegister; ++i) registers[i] = context.uc_mcontext.regs[i];
  registers[kLinkRegister + 1] = stack_pointer(context);
  registers[kLinkRegister + 2] = program_counter(context);
}

CallSite call_site(const ucontext_t& context) {
  const uint64_t pc = program_counter(context);
  const auto code = instructions_at<2>(pc - kCallInstructionBytes,
                                       pc % shared::kMinPageBytes != 0 ? Expect::mapped : Expect::anything);
  if (code[0] == kCallInstruction) return CallSite::after;
  return code[1] == kCallInstruction ? CallSite::before : CallSite::none;
}

long call_number(const ucontext_t& context) {
  return static_cast<int>(context.uc_mcontext.regs[kNumberRegister]);
}

long call_argument(const ucontext_t& context, int index) {
  return static_cast<long>(context.uc_mcontext.regs[index]);
}

long call_result(const ucontext_t& context) { return call_argument(context, 0); }

void finish_rewound_call(ucontext_t& context, long result) {
  context.uc_mcontext.regs[0] = result;
  context.uc_mcontext.pc += kCallInstructionBytes;
}

// The result has taken the place of the first argument, so no call can be made again.
long repeatable_call_number(const ucontext_t&) { return -1; }
void rewind_call(ucontext_t&, long) {}

// The number is still in its register, but whether the call blocked or unblocked is gone.
bool may_have_unmasked(const ucontext_t& context) {
  return call_number(context) == SYS_rt_sigprocmask && call_result(context) == 0 &&
         call_argument(context, 1) != 0;
}

// A fault leaves no mark in the context, so this asks whether the instruction touches memory.
bool returns_from_fault(const ucontext_t& context, bool kernel_had_tick) {
  if (!kernel_had_tick) return false;
  const uint32_t instruction = instructions_at<1>(program_counter(context), Expect::mapped)[0];
  const bool loads_or_stores = (instruction & 0x0a000000) == 0x08000000;
  const bool loads_or_stores_sve = (instruction & 0x9e000000) == 0x84000000;
  const bool zeroes_cache_line = (instruction & 0xffffffe0) == 0xd50b7420;
  return loads_or_stores || loads_or_stores_sve || zeroes_cache_line;
}

bool blocks_differ(const char* block, const char* copy) {
  constexpr int kVectors = shared::kBlockBytes / sizeof(uint64x2_t);
  const auto* left = reinterpret_cast<const uint64x2_t*>(block);
  const auto* right = reinterpret_cast<const uint64x2_t*>(copy);
  uint64x2_t even = {};
  uint64x2_t odd = {};
  for (int i = kVectors - 2; i >= 0; i -= 2) {
    odd |= left[i + 1] ^ right[i + 1];
    even |= left[i] ^ right[i];
  }
  even |= odd;
  return (even[0] | even[1]) != 0;
}

// Without SA_SIGINFO the kernel makes the same frame, but passes no pointer to it.
ucontext_t* delivered_context(const HandlerEntry& entry) {
  auto* context = to_pointer<ucontext_t>(address_of(entry.stack_pointer) + sizeof(siginfo_t));
  if (entry.context == context && entry.info == entry.stack_pointer) return context;
  const auto code = instructions_at<2>(address_of(entry.return_address), Expect::mapped);
  return code[0] == kLoadSigreturnNumber && code[1] == kCallInstruction ? context : nullptr;
}

uint64_t signal_frame_bytes(const ucontext_t& context) {
  constexpr uint64_t kStackAlignment = 16;
  const extra_context* extra = find_extra_records(context);
  const uint64_t records_end = extra != nullptr ? extra->datap + extra->size : 0;
  const uint64_t context_end = address_of(&context + 1);
  return round_up(records_end > context_end ? records_end : context_end, kStackAlignment) +
         sizeof(FrameRecord) - signal_frame_start(&context);
}

void enter_handler(SignalHandler handler, int signal, const HandlerEntry& entry, ucontext_t* context,
                   uint64_t top) {
  const uint64_t size = signal_frame_bytes(*context);
  uint64_t start = signal_frame_start(context);
  if (top != 0) {
    const uint64_t shift = round_down(top - size - start, sizeof(FrameRecord));
    __builtin_memcpy(to_pointer(start + shift), to_pointer(start), size);
    start += shift;
    context = to_pointer<ucontext_t>(address_of(context) + shift);
    if (extra_context* extra = find_extra_records(*context)) extra->datap += shift;
  }
  register uint64_t x0 asm("x0") = signal;
  register uint64_t x1 asm("x1") = start;
  register uint64_t x2 asm("x2") = address_of(context);
  register uint64_t x3 asm("x3") = start + size - sizeof(FrameRecord);
  register uint64_t x4 asm("x4") = address_of(entry.return_address);
  // A branch through x16 may land where a call may, which matters where branch targets are checked.
  register uint64_t x16 asm("x16") = address_of(handler);
  asm volatile("mov sp, x1\n mov x29, x3\n mov x30, x4\n br x16"
               :
               : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x16)
               : "memory");
  __builtin_unreachable();
}

}  // namespace prof
