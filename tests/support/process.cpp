#include "tests/support/process.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <sstream>
#include <string_view>

#include "collector/base/error.h"

namespace prof::test {
namespace {

constexpr uid_t kOrdinaryId = 65534;
constexpr useconds_t kPollMicroseconds = 3000;

// Output goes to memory files, which unlike pipes never block a writer or wait for an orphan to close them.
Descriptor memory_file(const std::string& contents, int flags) {
  Descriptor file(memfd_create("test-stream", MFD_CLOEXEC));
  if (!file || pwrite(file.get(), contents.data(), contents.size(), 0) < 0 ||
      fcntl(file.get(), F_SETFL, flags) < 0) {
    throw system_error("cannot make a memory file");
  }
  return file;
}

std::string contents_of(const Descriptor& file) {
  std::string text;
  std::array<char, 65536> block{};
  ssize_t size = 0;
  while ((size = pread(file.get(), block.data(), block.size(), static_cast<off_t>(text.size()))) > 0) {
    text.append(block.data(), size);
  }
  return text;
}

void require_in_child(bool succeeded, const char* step) {
  if (succeeded) return;
  std::perror(step);
  _exit(127);
}

void set_child_environment(const Invocation& invocation) {
  std::vector<std::string> steering{"LD_PRELOAD", "NO_COLOR"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (text.starts_with("PROF_") || text.starts_with("GITHUB_")) {
      steering.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const auto& name : steering) unsetenv(name.c_str());
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);
}

// The test runner may itself have been started in the background, with signals ignored or blocked.
void restore_default_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool become_ordinary_user() {
  if (geteuid() != 0) return true;
  setenv("HOME", "/nonexistent", 1);
  return setgroups(0, nullptr) == 0 && setgid(kOrdinaryId) == 0 && setuid(kOrdinaryId) == 0;
}

[[noreturn]] void exec_in_child(const Invocation& invocation) {
  restore_default_signals();
  set_child_environment(invocation);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (!invocation.directory.empty()) require_in_child(chdir(invocation.directory.c_str()) == 0, "chdir");
  if (invocation.ordinary_user) require_in_child(become_ordinary_user(), "setuid");
  if (invocation.refuse_perf_events) filter_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
  closefrom(3);
  if (invocation.before_exec) invocation.before_exec();
  std::vector<std::string> arguments = invocation.arguments;
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(arguments.front().c_str(), pointers.data());
  std::perror(arguments.front().c_str());
  _exit(127);
}

double timeval_seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << (outcome.timed_out ? " (timed out)" : "") << "\nstdout:\n"
                << outcome.out << "\nstderr:\n"
                << outcome.err;
}

RunningProgram::RunningProgram(const Invocation& invocation)
    : out_(memory_file("", O_APPEND)),
      err_(memory_file("", O_APPEND)),
      deadline_(std::chrono::steady_clock::now() + invocation.timeout) {
  if (invocation.arguments.empty()) throw Error("no program to run");
  const Descriptor in = memory_file(invocation.input, 0);
  pid_ = fork();
  if (pid_ < 0) throw system_error("cannot fork");
  if (pid_ > 0) return;
  require_in_child(setsid() > 0, "setsid");
  require_in_child(dup2(in.get(), 0) == 0 && dup2(out_.get(), 1) == 1 && dup2(err_.get(), 2) == 2, "dup2");
  exec_in_child(invocation);
}

RunningProgram::~RunningProgram() {
  if (reaped_) return;
  kill(pid_, SIGKILL);  // it may not have made its group yet
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string RunningProgram::out() const { return contents_of(out_); }
std::string RunningProgram::err() const { return contents_of(err_); }

bool RunningProgram::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == pid_;
}

std::string RunningProgram::wait_for_output(const std::string& text) const {
  for (;; usleep(kPollMicroseconds)) {
    const bool last_look = has_ended() || std::chrono::steady_clock::now() > deadline_;
    std::string printed = out();
    if (printed.find(text) != std::string::npos) return printed;
    if (last_look) throw Error("the program never printed \"" + text + "\":\n" + printed.append(err()));
  }
}

Outcome RunningProgram::wait() {
  Outcome outcome;
  while (!has_ended() && !outcome.timed_out) {
    usleep(kPollMicroseconds);
    outcome.timed_out = std::chrono::steady_clock::now() > deadline_;
  }
  if (outcome.timed_out) kill(-pid_, SIGKILL);
  int status = 0;
  rusage usage{};
  if (wait4(pid_, &status, 0, &usage) < 0) throw system_error("cannot wait for the program");
  reaped_ = true;
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.status = WIFSIGNALED(status) ? 128 + outcome.signal : WEXITSTATUS(status);
  outcome.out = out();
  outcome.err = err();
  outcome.cpu_seconds = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime);
  return outcome;
}

Outcome run(const Invocation& invocation) { return RunningProgram(invocation).wait(); }

std::string output_of(const Invocation& invocation) {
  Outcome outcome = run(invocation);
  if (outcome.status == 0) return std::move(outcome.out);
  std::ostringstream message;
  for (const auto& argument : invocation.arguments) message << argument << ' ';
  message << "failed with " << outcome;
  throw Error(message.str());
}

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (useconds_t pause = kPollMicroseconds; !condition(); pause += kPollMicroseconds) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    usleep(pause);
  }
  return true;
}

void filter_call(uint32_t number, uint32_t result, std::optional<uint32_t> argument, uint32_t index) {
  const uint8_t skipped_if_other = argument ? 1 : 0;
  std::array<sock_filter, 6> rules{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
               static_cast<uint32_t>(offsetof(seccomp_data, args) + index * sizeof(uint64_t))),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, argument.value_or(0), 0, skipped_if_other),
      BPF_STMT(BPF_RET | BPF_K, result),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{rules.size(), rules.data()};
  require_in_child(
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
      "seccomp");
}

bool is_installed(const std::string& program) {
  return run({.arguments = {"sh", "-c", "command -v \"$0\"", program}}).status == 0;
}

bool perf_events_allowed() {
  const pid_t child = fork();
  if (child == 0) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_TASK_CLOCK;
    attributes.exclude_kernel = 1;
    attributes.exclude_hv = 1;
    _exit(become_ordinary_user() && syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) >= 0 ? 0 : 1);
  }
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace prof::test
