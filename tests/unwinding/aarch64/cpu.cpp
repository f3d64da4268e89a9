#include "tests/unwinding/cpu.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <csignal>

namespace prof::test {

using namespace unwinding;

namespace {

user_regs_struct transfer_registers(__ptrace_request request, pid_t thread, user_regs_struct registers = {}) {
  iovec buffer{&registers, sizeof registers};
  ptrace(request, thread, NT_PRSTATUS, &buffer);
  return registers;
}

}  // namespace

const char* const kLoaderName = "ld-linux-aarch64.so.1";
// A hardened PLT would not run: glibc signs no GOT entry, and start-up files may have no landing pads.
const std::vector<std::string> kHardeningFlags{"-mbranch-protection=standard"};
const size_t kStepsBetweenContexts = 85;

Registers registers_of(const ucontext_t& context) {
  const mcontext_t& saved = context.uc_mcontext;
  Registers registers = Registers::from_sp_and_pc(saved.sp, saved.pc);
  for (unsigned number = 0; number <= kLinkRegister; ++number) registers.set(number, saved.regs[number]);
  return registers;
}

Registers read_registers(pid_t thread) {
  const user_regs_struct saved = transfer_registers(PTRACE_GETREGSET, thread);
  Registers registers = Registers::from_sp_and_pc(saved.sp, saved.pc);
  for (unsigned number = 0; number <= kLinkRegister; ++number) registers.set(number, saved.regs[number]);
  return registers;
}

void set_program_counter(pid_t thread, uint64_t pc) {
  user_regs_struct registers = transfer_registers(PTRACE_GETREGSET, thread);
  registers.pc = pc;
  transfer_registers(PTRACE_SETREGSET, thread, registers);
}

long with_breakpoint(long word) { return (word & ~0xffffffffL) | 0xd4200000; }

bool is_system_call(uint64_t word) { return static_cast<uint32_t>(word) == 0xd4000001; }

// A trap between a load-exclusive and its store makes the store fail. A branch that tries again follows it.
std::optional<uint64_t> end_of_atomic_sequence(elf::CodeView& code, uint64_t pc) {
  const auto is_exclusive = [&](uint64_t address, uint32_t load) {
    return (code.word_at(address) & 0x3fe00000) == (0x08000000 | load << 22);
  };
  for (uint64_t at = pc + 4; is_exclusive(pc, 1) && at < pc + 32; at += 4) {
    if (is_exclusive(at, 0)) return at + 8;
  }
  return std::nullopt;
}

// The context follows the siginfo_t. Without SA_SIGINFO no register points to it.
uint64_t address_of_interrupted_pc(const Registers& registers) {
  return registers.sp() + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc);
}

}  // namespace prof::test
