#include "collector/launch/trial_channel.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/thread.h"

namespace prof::launch {

void send_trial_word(const Descriptor& socket, int64_t word) {
  send(socket.get(), &word, sizeof word, MSG_NOSIGNAL);
}

std::optional<int64_t> receive_trial_word(const Descriptor& socket) {
  int64_t word = 0;
  if (TEMP_FAILURE_RETRY(recv(socket.get(), &word, sizeof word, MSG_WAITALL)) != sizeof word) return {};
  return word;
}

TrialChannel::TrialChannel(int socket) : socket_(socket) {
  if (fcntl(socket_.get(), F_SETFD, FD_CLOEXEC) != 0) throw Error("--trial is for prof compare alone");
}

TrialChannel::~TrialChannel() {
  if (timer_.joinable()) timer_.join();
}

void TrialChannel::await_start(pid_t program) {
  send_trial_word(socket_, program);
  if (!receive_trial_word(socket_)) throw Error("the comparison ended before this run began");
  timer_ = start_thread([this, program, start_ns = monotonic_now_ns()] {
    // It also returns, with an error, if the collector reaps the program first.
    siginfo_t ignored{};
    TEMP_FAILURE_RETRY(waitid(P_PID, program, &ignored, WEXITED | WNOWAIT));
    send_trial_word(socket_, monotonic_now_ns() - start_ns);
  });
}

}  // namespace prof::launch
