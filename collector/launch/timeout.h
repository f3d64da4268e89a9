#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "collector/recording/session.h"

namespace prof::launch {

// Ends a program that runs for too long: prints its stacks, then sends SIGTERM, and later SIGKILL.
class Timeout {
 public:
  // How late it may be enforced once the recording is over, and no drain sets the pace.
  static constexpr int kPollMs = 50;

  struct Program {
    pid_t pid;
    std::function<void(int)> send_signal;
    std::function<void(const std::string&)> print;  // on its standard error
  };

  Timeout(std::optional<std::chrono::nanoseconds> limit, recording::Session& session, Program program)
      : limit_(limit), session_(session), program_(std::move(program)) {}

  void start() { start_ns_ = monotonic_now_ns(); }
  bool is_set() const { return limit_.has_value(); }
  bool is_due() const { return overdue_ns() >= 0; }
  bool has_struck() const { return kill_ns_.has_value(); }

  // Call often while the program runs. Stacks can be printed only while it is `recording`.
  void enforce(bool recording);
  // To the program and all its recorded descendants.
  void signal_all(int signal);

 private:
  int64_t overdue_ns() const { return limit_ ? monotonic_now_ns() - start_ns_ - limit_->count() : -1; }
  void report(bool recording);

  std::optional<std::chrono::nanoseconds> limit_;
  recording::Session& session_;
  Program program_;
  int64_t start_ns_ = monotonic_now_ns();
  std::optional<int64_t> kill_ns_;
};

}  // namespace prof::launch
