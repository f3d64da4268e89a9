#include "collector/launch/child_program.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "collector/base/clock.h"
#include "collector/capture/thread_status.h"
#include "collector/launch/collector_process.h"
#include "collector/launch/program_environment.h"

namespace prof::launch {
namespace {

int64_t timeval_ns(const timeval& time) { return time.tv_sec * kSecondNs + time.tv_usec * 1000; }

std::vector<pid_t> our_children() {
  std::vector<pid_t> children;
  for (const pid_t thread : capture::list_threads(getpid()))
    std::ranges::copy(capture::list_children({getpid(), thread}), std::back_inserter(children));
  return children;
}

}  // namespace

std::vector<char*> exec_array(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

ChildProgram::ChildProgram(std::string path, std::vector<std::string> arguments,
                           std::vector<std::string> environment)
    : path_(std::move(path)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("cannot run " + path_);
  gate_.reset(ends[0]);
  const Descriptor child_end(ends[1]);
  const std::vector<char*> argv = exec_array(arguments);
  const std::vector<char*> envp = exec_array(environment);
  pid_ = fork();
  if (pid_ < 0) throw system_error("cannot run " + path_);
  if (pid_ == 0) {
    gate_.reset();
    char go = 0;
    if (read(child_end.get(), &go, 1) == 1) {
      execvpe(path_.c_str(), argv.data(), envp.data());
      const int cause = errno;
      send(child_end.get(), &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
  }
  // If SIGCHLD were ignored, the kernel would discard our children's statuses.
  std::signal(SIGCHLD, SIG_DFL);
}

ChildProgram::~ChildProgram() {
  if (!gate_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void ChildProgram::release() {
  int cause = 0;
  send(gate_.get(), "g", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(read(gate_.get(), &cause, sizeof cause)) == sizeof cause)
    throw LaunchError(path_, cause);
  gate_.reset();
}

void ChildProgram::adopt_orphans() {
  own_children_ = our_children();
  // An emulator may refuse. Orphans are then counted as in any recording, by reading their clocks.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::vector<pid_t> ChildProgram::running_orphans() {
  if (!own_children_) return {};
  poll_end();
  std::vector<pid_t> orphans = our_children();
  std::erase_if(orphans, [&](pid_t pid) { return std::ranges::count(*own_children_, pid) > 0; });
  return orphans;
}

bool ChildProgram::has_orphans() { return !running_orphans().empty(); }

const std::optional<int>& ChildProgram::poll_end() {
  int status = 0;
  rusage usage{};
  for (pid_t ended = 0; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    const bool is_program = ended == pid_ && !end_;
    if (is_program) end_ = status;
    if (is_program) usage_ = usage;
    if (is_program || own_children_)
      reaped_cpu_ns_ += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
  }
  return end_;
}

int64_t ChildProgram::cpu_ns() {
  int64_t running_ns = 0;
  for (const pid_t orphan : running_orphans()) running_ns += process_cpu_time_ns(orphan);
  return reaped_cpu_ns_ + running_ns;
}

void ChildProgram::send_signal(int signal) const {
  if (!end_) kill(pid_, signal);
}

int pass_on_status(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  // A shell stops a loop for a command that died of Ctrl-C, but not for one that exited with 130.
  const int signal = WTERMSIG(status);
  std::signal(signal, SIG_DFL);
  const sigset_t only = signal_set({signal});
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return 128 + signal;  // the first process of a container cannot signal itself
}

}  // namespace prof::launch
