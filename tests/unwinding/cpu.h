// What the tests need to know of a CPU. The folders x86_64 and aarch64 each define it.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/elf/code_view.h"
#include "collector/unwinding/registers.h"

namespace prof::test {

extern const char* const kLoaderName;
// gcc's flags for checked branch targets and return addresses.
extern const std::vector<std::string> kHardeningFlags;
// How many instructions of swapcontext run between the two stacks.
extern const size_t kStepsBetweenContexts;

unwinding::Registers registers_of(const ucontext_t& context);

// Of a stopped tracee.
unwinding::Registers read_registers(pid_t thread);
void set_program_counter(pid_t thread, uint64_t pc);

// These take the word of code at an instruction's address.
long with_breakpoint(long word);
bool is_system_call(uint64_t word);

// Where to run to from an instruction that begins a sequence which fails if it is stepped through.
std::optional<uint64_t> end_of_atomic_sequence(elf::CodeView& code, uint64_t pc);

// At a signal handler's first instruction, where its context has the interrupted program counter.
uint64_t address_of_interrupted_pc(const unwinding::Registers& registers);

}  // namespace prof::test
