#include "tests/unwinding/cpu.h"

#include <sys/ptrace.h>
#include <sys/user.h>

namespace prof::test {

using namespace unwinding;

const char* const kLoaderName = "ld-linux-x86-64.so.2";
const std::vector<std::string> kHardeningFlags{"-fcf-protection", "-Wl,-z,ibtplt"};
const size_t kStepsBetweenContexts = 12;

Registers registers_of(const ucontext_t& context) {
  return Registers::from_signal_context(context.uc_mcontext.gregs);
}

Registers read_registers(pid_t thread) {
  user_regs_struct r{};
  ptrace(PTRACE_GETREGS, thread, nullptr, &r);
  return {{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
           r.r14, r.r15, r.rip},
          mask_of(kRegisterCount) - 1};
}

void set_program_counter(pid_t thread, uint64_t pc) {
  ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rip), pc);
}

long with_breakpoint(long word) { return (word & ~0xffL) | 0xcc; }

bool is_system_call(uint64_t word) { return (word & 0xffff) == 0x050f; }

std::optional<uint64_t> end_of_atomic_sequence(elf::CodeView&, uint64_t) { return std::nullopt; }

uint64_t address_of_interrupted_pc(const Registers& registers) {
  return registers.values[kRdx] + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
}

}  // namespace prof::test
