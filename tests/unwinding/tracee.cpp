#include "tests/unwinding/tracee.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "collector/base/error.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/unwinding/cpu.h"

namespace prof::test {

using namespace unwinding;

namespace {

// As much as the library copies.
constexpr uint64_t kBytesBelowSp = 128;

pid_t start_traced(const std::vector<std::string>& arguments) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  std::array<char*, 1> environment{};
  const pid_t pid = fork();
  if (pid == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execve(words[0], words.data(), environment.data());
    _exit(127);
  }
  if (pid < 0) throw system_error("fork");
  return pid;
}

}  // namespace

bool Tracee::allowed() {
  const pid_t pid = fork();
  if (pid == 0) _exit(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 ? 0 : 1);
  int status = -1;
  return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

Tracee::Tracee(const std::vector<std::string>& arguments)
    : pid_(start_traced(arguments)), thread_(pid_), image_(pid_) {
  if (wait_for_stop() != SIGTRAP) throw Error("cannot trace " + arguments[0]);
  ptrace(PTRACE_SETOPTIONS, pid_, nullptr, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
  adopt_stack();
}

Tracee::~Tracee() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  if (new_thread_ != 0) waitpid(new_thread_, nullptr, __WALL);
  waitpid(pid_, nullptr, __WALL);
}

void Tracee::adopt_stack() {
  image_.refresh();
  own_stack_ = image_.region_at(registers_.sp());
  own_sp_ = registers_.sp();
  stack_.clear();
}

int Tracee::wait_for_stop() {
  int status = 0;
  if (waitpid(thread_, &status, __WALL) != thread_) throw system_error("waitpid");
  if (!WIFSTOPPED(status)) {
    if (thread_ == pid_) pid_ = 0;
    if (status != 0) throw Error("the traced program failed with status " + std::to_string(status));
    return 0;
  }
  if (status >> 16 == PTRACE_EVENT_CLONE) {
    unsigned long tid = 0;
    ptrace(PTRACE_GETEVENTMSG, thread_, nullptr, &tid);
    new_thread_ = static_cast<pid_t>(tid);
    waitpid(new_thread_, nullptr, __WALL);
  }
  registers_ = read_registers(thread_);
  // The event comes before the system call has set its result.
  if (status >> 16 == PTRACE_EVENT_CLONE) registers_.set(kResultRegister, static_cast<uint64_t>(new_thread_));
  return WSTOPSIG(status);
}

void Tracee::switch_to_new_thread() {
  thread_ = new_thread_;
  registers_ = read_registers(thread_);
  adopt_stack();
}

void Tracee::run_to_trap() {
  for (long signal = 0; signal != SIGTRAP;) {
    ptrace(PTRACE_CONT, thread_, nullptr, signal);
    signal = wait_for_stop();
    if (signal == 0) throw Error("the traced program ended without a trap");
  }
  image_.refresh();
}

void Tracee::run_to_entry_point() {
  std::ifstream values("/proc/" + std::to_string(pid_) + "/auxv");
  std::array<uint64_t, 2> pair{};
  while (values.read(reinterpret_cast<char*>(pair.data()), sizeof pair) && pair[0] != AT_ENTRY) {
  }
  run_to(pair[1]);
}

void Tracee::run_to(uint64_t address) {
  const long original = ptrace(PTRACE_PEEKTEXT, thread_, address, nullptr);
  ptrace(PTRACE_POKETEXT, thread_, address, with_breakpoint(original));
  run_to_trap();
  ptrace(PTRACE_POKETEXT, thread_, address, original);
  set_program_counter(thread_, address);
  registers_.set(kProgramCounter, address);
}

Tracee::Stop Tracee::step() {
  elf::CodeView code = image_.code();
  if (const std::optional<uint64_t> end = end_of_atomic_sequence(code, registers_.pc())) {
    run_to(*end);
    return Stop::stepped;
  }
  ptrace(PTRACE_SINGLESTEP, thread_, nullptr, nullptr);
  const long signal = wait_for_stop();
  if (signal == 0) return Stop::exited;
  if (signal == SIGTRAP) return Stop::stepped;
  ptrace(PTRACE_SINGLESTEP, thread_, nullptr, signal);
  return wait_for_stop() == 0 ? Stop::exited : Stop::entered_handler;
}

Snapshot Tracee::snapshot() {
  const uint64_t sp = registers_.sp();
  if (!image_.region_at(sp - kBytesBelowSp).holds(sp) || image_.space().find({registers_.pc()}) == nullptr) {
    image_.refresh();
  }
  Snapshot snapshot{.registers = registers_, .stack_top = {own_stack_.end}};
  const MemoryRegion region = image_.region_at(sp - 1);
  if (region.end == own_stack_.end) {
    own_stack_ = region;
    own_sp_ = sp;
  } else if (region.end != 0) {
    foreign_sps_[region.end] = std::max(region.start, sp - kBytesBelowSp);
    foreign_stacks_.clear();
    for (const auto& [end, start] : foreign_sps_)
      snapshot.foreign_stacks.push_back({{start}, foreign_stacks_.emplace_back(image_.copy(start, end))});
  }
  const uint64_t start = std::max(own_stack_.start, own_sp_ - kBytesBelowSp);
  std::vector<std::byte> bytes = image_.copy(start, own_stack_.end);
  size_t same = 0;
  constexpr size_t kBlock = 64;
  const size_t comparable = std::min(bytes.size(), stack_.size());
  while (same + kBlock <= comparable && std::memcmp(&bytes[bytes.size() - same - kBlock],
                                                    &stack_[stack_.size() - same - kBlock], kBlock) == 0) {
    same += kBlock;
  }
  while (same < comparable && bytes[bytes.size() - same - 1] == stack_[stack_.size() - same - 1]) ++same;
  stack_ = std::move(bytes);
  snapshot.stack = {{start}, stack_};
  snapshot.unchanged_from = {own_stack_.end - same};
  return snapshot;
}

std::string build_target(const TempFolder& folder, const std::string& source,
                         const std::vector<std::string>& flags, const std::string& compiler) {
  std::string program = folder / "target";
  std::vector<std::string> arguments{compiler, "-O2",   "-D_GNU_SOURCE",
                                     "-o",     program, source_path("tests/unwinding/targets/" + source)};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  output_of({.arguments = arguments});
  return program;
}

}  // namespace prof::test
