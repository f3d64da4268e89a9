#include "collector/launch/signal_relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "collector/base/clock.h"
#include "collector/base/proc.h"

namespace prof::launch {
namespace {

// timeout(1) signals its command and then the group, and may be preempted between the two.
constexpr int64_t kWitnessPatienceNs = 20 * kMillisecondNs;
// Only a witness that was stopped takes this long.
constexpr int kWitnessAnswerMs = 1000;

std::vector<int> signals_to_relay() {
  std::vector<int> signals{SIGCHLD, SIGABRT, SIGHUP,  SIGINT,    SIGQUIT, SIGTERM, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGPROF, SIGVTALRM, SIGPWR,  SIGIO,   SIGWINCH};
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
  return signals;
}

bool take_pending_signal(int signal, int64_t patience_ns) {
  const sigset_t only = signal_set({signal});
  const timespec timeout{0, patience_ns};
  return TEMP_FAILURE_RETRY(sigtimedwait(&only, nullptr, &timeout)) == signal;
}

// A signal sent by name, as by pkill, must not find the witness too.
void disown_name() {
  prctl(PR_SET_NAME, "signal-witness");
  const std::string command = read_process_file(getpid(), "cmdline");
  // When the loader was run as a command, its own arguments come before our name.
  const size_t before = command.find(program_invocation_name + std::string(1, '\0'));
  if (before != std::string::npos) std::memset(program_invocation_name - before, 0, command.size());
}

[[noreturn]] void be_witness(int line) {
  disown_name();
  dup2(line, STDIN_FILENO);
  for (const int fd : list_proc_folder("/proc/self/fd")) {
    if (fd != STDIN_FILENO) close(fd);
  }
  for (unsigned char signal = 0; read(STDIN_FILENO, &signal, 1) == 1;) {
    const unsigned char answer = take_pending_signal(signal, kWitnessPatienceNs) ? signal : 0;
    send(STDIN_FILENO, &answer, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay(const ChildProgram& program) : program_(program), queue_(signals_to_relay()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_line_.reset(ends[0]);
  const Descriptor witness_end(ends[1]);
  witness_ = fork();
  if (witness_ == 0) be_witness(witness_end.get());
}

SignalRelay::~SignalRelay() {
  // A witness that has died may have been reaped, and its pid given to another process.
  if (witness_ <= 0 || waitpid(witness_, nullptr, WNOHANG) != 0) return;
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

bool SignalRelay::witness_received(int signal) const {
  auto byte = static_cast<unsigned char>(signal);
  pollfd answer{witness_line_.get(), POLLIN, 0};
  return send(answer.fd, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 &&
         TEMP_FAILURE_RETRY(poll(&answer, 1, kWitnessAnswerMs)) == 1 && read(answer.fd, &byte, 1) == 1 &&
         byte == signal;
}

bool SignalRelay::relay() {
  const auto received = queue_.next();
  if (!received || received->signal == SIGCHLD) return false;
  const int signal = received->signal;
  const bool to_group = witness_received(signal);
  // The group's copy may have come to us after one of our own.
  if (to_group && signal < SIGRTMIN) take_pending_signal(signal, 0);
  const bool has_it = to_group && getpgid(program_.pid()) == getpgrp();
  // What the program sends to its parent is not meant for itself.
  if (!has_it && received->sender != program_.pid()) program_.send_signal(signal);
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

}  // namespace prof::launch
