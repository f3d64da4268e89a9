#include "preload/handler/machine.h"

#include <linux/audit.h>

#include "preload/handler/memory.h"

// The unwind rules say that register N is saved at rsp + 40 + 8 * (its index in gregs). They start a byte
// early because unwinders look up a return address less one.
asm(R"(
  .macro saved_in_context register, index
  .cfi_escape 0x10, \register, 3, 0x77, ((40 + 8 * \index) & 127) | 128, (40 + 8 * \index) >> 7
  .endm
  .pushsection .text
  .globl prof_return_from_signal
  .hidden prof_return_from_signal
  .type prof_return_from_signal, @function
  .cfi_startproc simple
  .cfi_signal_frame
  .cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06
  saved_in_context 0, 13
  saved_in_context 1, 12
  saved_in_context 2, 14
  saved_in_context 3, 11
  saved_in_context 4, 9
  saved_in_context 5, 8
  saved_in_context 6, 10
  saved_in_context 7, 15
  .irp register, 8, 9, 10, 11, 12, 13, 14, 15
  saved_in_context \register, (\register-8)
  .endr
  saved_in_context 16, 16
  nop
prof_return_from_signal:
  movq $15, %rax
  jmp *prof_gate(%rip)
  .cfi_endproc
  .size prof_return_from_signal, . - prof_return_from_signal
  .popsection
)");

asm(R"(
  .pushsection .text
  .globl prof_system_call, prof_gate
  .hidden prof_system_call, prof_gate
  .type prof_system_call, @function
prof_system_call:
  .cfi_startproc
  movq %rdi, %rax
  movq (%rsi), %rdi
  movq 16(%rsi), %rdx
  movq 24(%rsi), %r10
  movq 32(%rsi), %r8
  movq 40(%rsi), %r9
  movq 8(%rsi), %rsi
  jmp *prof_gate(%rip)
.Lown_gate:
  syscall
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
  .globl prof_call_with_registers
  .hidden prof_call_with_registers
  .type prof_call_with_registers, @function
prof_call_with_registers:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  testq %rdx, %rdx
  cmovnzq %rdx, %rsp
  pushq $0
  pushq 8(%rbp)
  .irp register, r15, r14, r13, r12, r11, r10, r9, r8
  pushq %\register
  .endr
  leaq 16(%rbp), %rax
  pushq %rax
  pushq (%rbp)
  .irp register, rdi, rsi, rbx, rcx, rdx, rax
  pushq %\register
  .endr
  movq %rdi, %rax
  movq %rsi, %rdi
  movq %rsp, %rsi
  call *%rax
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  ret
  .cfi_endproc
  .size prof_call_with_registers, . - prof_call_with_registers
  .popsection
)");

// The compiler calls these for copies of its own, and a sanitizer would intercept libc's.
asm(R"(
  .pushsection .text
  .globl memcpy, memset
  .hidden memcpy, memset
  .type memcpy, @function
  .type memset, @function
memcpy:
  .cfi_startproc
  movq %rdi, %rax
  movq %rdx, %rcx
  rep movsb
  ret
  .cfi_endproc
  .size memcpy, . - memcpy
memset:
  .cfi_startproc
  movq %rdi, %r8
  movl %esi, %eax
  movq %rdx, %rcx
  rep stosb
  movq %r8, %rax
  ret
  .cfi_endproc
  .size memset, . - memset
  .popsection
)");

namespace prof {
namespace {

bool is_call_instruction(const char* code) { return code[0] == '\x0f' && code[1] == '\x05'; }

// The repeat prefix may follow one for the operand's size.
bool may_be_string_instruction(const ucontext_t& context) {
  char code[2] = {};
  if (read_memory(code, program_counter(context), sizeof code, Expect::anything) != sizeof code) return true;
  const char prefix = code[code[0] == '\x66' ? 1 : 0];
  return prefix == '\xf2' || prefix == '\xf3';
}

uint64_t signal_frame_start(const ucontext_t* context) { return address_of(context) - sizeof(void*); }

}  // namespace

const uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;

uint64_t find_gate(uint64_t function) {
  constexpr uint64_t kSearchedBytes = 16;
  for (const char* code = to_pointer(function); address_of(code) < function + kSearchedBytes; ++code) {
    if (is_call_instruction(code) && code[kCallInstructionBytes] == '\xc3') return address_of(code);
  }
  return 0;
}

uint64_t program_counter(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

void copy_registers(const ucontext_t& context, Registers& registers) {
  static constexpr uint8_t kInDwarfOrder[shared::kRegisterCount] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < shared::kRegisterCount; ++i) registers[i] = context.uc_mcontext.gregs[kInDwarfOrder[i]];
}

// Only the instruction tells: processors with FRED leave no trace of a call in rcx and r11.
CallSite call_site(const ucontext_t& context) {
  const uint64_t pc = program_counter(context);
  char code[2 * kCallInstructionBytes] = {};
  const uint64_t start = pc - kCallInstructionBytes;
  const bool one_page = round_down(start, shared::kMinPageBytes) == round_down(pc + 1, shared::kMinPageBytes);
  read_memory(code, start, sizeof code, one_page ? Expect::mapped : Expect::anything);
  if (is_call_instruction(code)) return CallSite::after;
  return is_call_instruction(code + kCallInstructionBytes) ? CallSite::before : CallSite::none;
}

long call_number(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RAX]; }

long call_result(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RAX]; }

long call_argument(const ucontext_t& context, int index) {
  static constexpr uint8_t kArguments[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
  return context.uc_mcontext.gregs[kArguments[index]];
}

void finish_rewound_call(ucontext_t& context, long result) {
  context.uc_mcontext.gregs[REG_RAX] = result;
  context.uc_mcontext.gregs[REG_RIP] += kCallInstructionBytes;
}

// The call's number is gone, but its arguments are not.
bool may_have_unmasked(const ucontext_t& context) {
  const auto how = static_cast<int>(call_argument(context, 0));
  return call_result(context) == 0 && (how == SIG_UNBLOCK || how == SIG_SETMASK) &&
         call_argument(context, 1) != 0 && call_argument(context, 3) == sizeof(uint64_t);
}

// The number is known where the instruction before loads it as a constant. liburing 2.9 instead copies it, a
// few instructions earlier, from one of r12 to r15, which still holds it.
long repeatable_call_number(const ucontext_t& context) {
  struct [[gnu::packed]] {
    uint8_t earlier[11];
    uint8_t move_to_eax;
    uint32_t number;
    char call[kCallInstructionBytes];
  } code = {};
  read_memory(reinterpret_cast<char*>(&code), program_counter(context) - sizeof code, sizeof code,
              Expect::anything);
  if (!is_call_instruction(code.call)) return -1;
  if (code.move_to_eax == 0xb8) return code.number;
  const auto* bytes = reinterpret_cast<const uint8_t*>(&code);
  for (const uint8_t* at = bytes; at + 3 <= bytes + sizeof code - kCallInstructionBytes; ++at) {
    const bool copies_to_eax = at[0] == 0x44 && at[1] == 0x89 && (at[2] & 0xe7) == 0xe0;
    if (copies_to_eax && context.uc_mcontext.gregs[REG_R12 + (at[2] >> 3 & 3)] == SYS_io_uring_enter)
      return SYS_io_uring_enter;
  }
  return -1;
}

void rewind_call(ucontext_t& context, long number) {
  context.uc_mcontext.gregs[REG_RAX] = number;
  context.uc_mcontext.gregs[REG_RIP] -= kCallInstructionBytes;
}

// The processor sets the resume flag in the state that it saves for a fault, and also for an interrupt in the
// middle of a string instruction.
bool returns_from_fault(const ucontext_t& context, bool kernel_had_tick) {
  constexpr greg_t kResumeFlag = 1 << 16;
  return (context.uc_mcontext.gregs[REG_EFL] & kResumeFlag) != 0 &&
         (kernel_had_tick || !may_be_string_instruction(context));
}

bool blocks_differ(const char* block, const char* copy) {
  constexpr int kVectors = shared::kBlockBytes / sizeof(__m128i);
  const auto* left = reinterpret_cast<const __m128i*>(block);
  const auto* right = reinterpret_cast<const __m128i*>(copy);
  __m128i even = {};
  __m128i odd = {};
#pragma GCC unroll 16
  for (int i = kVectors - 2; i >= 0; i -= 2) {
    odd |= left[i + 1] ^ right[i + 1];
    even |= left[i] ^ right[i];
    asm volatile("" : "+x"(even), "+x"(odd) : : "memory");  // steadily downwards, which prefetchers follow
  }
  even |= odd;
  return (even[0] | even[1]) != 0;
}

// The kernel passes the context whatever the action's flags, and puts it just above the return address.
ucontext_t* delivered_context(const HandlerEntry& entry) {
  return entry.context == entry.stack_pointer ? static_cast<ucontext_t*>(entry.context) : nullptr;
}

// The frame ends with the vector registers, whose size the kernel notes in the legacy area's spare bytes.
uint64_t signal_frame_bytes(const ucontext_t& context) {
  constexpr uint64_t kLegacyBytes = sizeof(_libc_fpstate);
  const uint64_t vectors = address_of(context.uc_mcontext.fpregs);
  const auto* note = to_pointer<const _fpx_sw_bytes>(vectors + kLegacyBytes - sizeof(_fpx_sw_bytes));
  const uint64_t size = note->magic1 == FP_XSTATE_MAGIC1 ? note->extended_size : kLegacyBytes;
  return vectors + size - signal_frame_start(&context);
}

void enter_handler(SignalHandler handler, int signal, const HandlerEntry& entry, ucontext_t* context,
                   uint64_t top) {
  siginfo_t* info = entry.info;
  if (top != 0) {
    constexpr uint64_t kVectorAlignment = 64;
    const uint64_t start = signal_frame_start(context);
    const uint64_t size = signal_frame_bytes(*context);
    const uint64_t shift = round_down(top - size - start, kVectorAlignment);
    __builtin_memcpy(to_pointer(start + shift), to_pointer(start), size);
    info = to_pointer<siginfo_t>(address_of(info) + shift);
    context = to_pointer<ucontext_t>(address_of(context) + shift);
    context->uc_mcontext.fpregs = to_pointer<_libc_fpstate>(address_of(context->uc_mcontext.fpregs) + shift);
  }
  asm volatile("leaq -8(%%rdx), %%rsp\n jmp *%%rcx"
               :
               : "D"(signal), "S"(info), "d"(context), "c"(handler), "a"(0)
               : "memory");
  __builtin_unreachable();
}

}  // namespace prof
