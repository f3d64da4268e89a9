#include <emmintrin.h>
#include <linux/audit.h>

#include "preload/handler/machine.h"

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
  syscall
  .cfi_endproc
  .size prof_return_from_signal, . - prof_return_from_signal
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

constexpr uint64_t kSyscallInstructionBytes = 2;

// The syscall instruction leaves its return address in rcx. A call about to be restarted stands before it.
uint64_t distance_to_call_return(const ucontext_t& context) {
  return static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RCX]) -
         static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RIP]);
}

uint64_t signal_frame_start(const ucontext_t* context) { return address_of(context) - sizeof(void*); }

}  // namespace

const uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;

long raw_system_call(long number, const CallArguments& arguments) {
  register long fourth asm("r10") = arguments[3];
  register long fifth asm("r8") = arguments[4];
  register long sixth asm("r9") = arguments[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

void copy_registers(const ucontext_t& context, uint64_t (&registers)[shared::kRegisterCount]) {
  static constexpr uint8_t kInDwarfOrder[shared::kRegisterCount] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < shared::kRegisterCount; ++i) registers[i] = context.uc_mcontext.gregs[kInDwarfOrder[i]];
}

bool returns_from_system_call(const ucontext_t& context) {
  const uint64_t ahead = distance_to_call_return(context);
  return ahead == 0 || ahead == kSyscallInstructionBytes;
}

long system_call_result(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RAX]; }

RewoundCall rewound_call(const ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  // It also leaves the flags in r11, which tells it from code that merely points rcx just ahead.
  const bool rewound = distance_to_call_return(context) == kSyscallInstructionBytes &&
                       registers[REG_R11] == registers[REG_EFL];
  return {rewound ? registers[REG_RAX] : -1, registers[REG_RSI]};
}

void finish_rewound_call(ucontext_t& context, long result) {
  context.uc_mcontext.gregs[REG_RAX] = result;
  context.uc_mcontext.gregs[REG_RIP] += kSyscallInstructionBytes;
}

// The processor sets the resume flag in the state that it saves for a fault.
bool may_return_from_fault(const ucontext_t& context) {
  constexpr greg_t kResumeFlag = 1 << 16;
  return (context.uc_mcontext.gregs[REG_EFL] & kResumeFlag) != 0;
}

uint64_t find_changed_block(uint64_t low, uint64_t high, uint64_t distance) {
  constexpr int kVectors = shared::kBlockBytes / sizeof(__m128i);
  while (high > low) {
    high -= shared::kBlockBytes;
    const auto* block = to_pointer<const __m128i>(high);
    const auto* copy = to_pointer<const __m128i>(high + distance);
    __m128i even = {};
    __m128i odd = {};
#pragma GCC unroll 16
    for (int i = kVectors - 2; i >= 0; i -= 2) {
      odd |= block[i + 1] ^ copy[i + 1];
      even |= block[i] ^ copy[i];
      asm volatile("" : "+x"(even), "+x"(odd) : : "memory");  // steadily downwards, which prefetchers follow
    }
    even |= odd;
    if ((even[0] | even[1]) != 0) return high;
  }
  return 0;
}

bool entered_by_kernel(const void* frame_address, const ucontext_t* context) {
  return address_of(frame_address) + sizeof(void*) == signal_frame_start(context);
}

// The frame ends with the vector registers, whose size the kernel notes in the legacy area's spare bytes.
uint64_t signal_frame_bytes(const ucontext_t& context) {
  constexpr uint64_t kLegacyBytes = sizeof(_libc_fpstate);
  const uint64_t vectors = address_of(context.uc_mcontext.fpregs);
  const auto* note = to_pointer<const _fpx_sw_bytes>(vectors + kLegacyBytes - sizeof(_fpx_sw_bytes));
  const uint64_t size = note->magic1 == FP_XSTATE_MAGIC1 ? note->extended_size : kLegacyBytes;
  return vectors + size - signal_frame_start(&context);
}

void enter_handler(SignalHandler handler, int signal, siginfo_t* info, ucontext_t* context, uint64_t top) {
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
