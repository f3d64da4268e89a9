#include "collector/session/record.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <csignal>

#include "collector/base/output.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/session/program_environment.h"
#include "collector/session/session.h"
#include "collector/session/signal_relay.h"
#include "preload/shared/program_file.h"

namespace prof {
namespace {

// For children that are about to end too. A daemon holds up the user's shell this long.
constexpr int64_t kChildrenGraceNs = 2 * kSecondNs;
// From SIGTERM to SIGKILL, after the timeout.
constexpr int64_t kTerminationGraceNs = 2 * kSecondNs;
// How late the timeout may be once the recording is over.
constexpr int kUnrecordedPollMs = 50;

bool is_same_file(const std::string& path, const std::string& other_path) {
  struct stat one {};
  struct stat other {};
  return stat(path.c_str(), &one) == 0 && stat(other_path.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// Sees a started program and its recording to their ends.
class Supervisor {
 public:
  Supervisor(ChildProgram& program, SignalRelay& signals, Session& session,
             std::optional<std::chrono::nanoseconds> timeout)
      : program_(program), signals_(signals), session_(session), timeout_(timeout) {}

  RecordOutcome run() {
    // The program's end comes with a signal.
    for (bool ended = program_.poll_end().has_value(); !ended;) ended = step() && program_.poll_end();
    outcome_.status = program_.poll_end()->status;
    if (recording_) {
      session_.note_reaped_cpu(program_.poll_end()->cpu_ns);
      wait_for_children();
      finish_recording();
    }
    return outcome_;
  }

 private:
  // True if a signal may have come.
  bool step() {
    bool signalled = true;
    if (recording_) {
      signalled = session_.wait(signals_.fd());
      session_.drain();
      if (session_.is_over()) finish_recording();
    } else {
      pollfd source{signals_.fd(), POLLIN, 0};
      poll(&source, 1, timeout_ ? kUnrecordedPollMs : -1);
    }
    if (signalled) signals_.relay();
    if (timeout_ && !program_.poll_end()) enforce_timeout();
    return signalled || !recording_;
  }

  void enforce_timeout() {
    const int64_t overdue_ns = monotonic_now_ns() - start_ns_ - timeout_->count();
    if (overdue_ns >= 0 && !outcome_.timed_out) {
      outcome_.timed_out = true;
      const std::string limit = format_duration(timeout_->count());
      print_notice(fmt::format("timeout: the program still runs after {}; ending it", limit));
      if (recording_) write_fully(STDERR_FILENO, session_.dump());
      session_.warn("the program was ended by the timeout, after " + limit);
      signal_all(SIGTERM);
      signal_all(SIGCONT);
    }
    if (overdue_ns >= kTerminationGraceNs) signal_all(SIGKILL);
  }

  void signal_all(int signal) {
    session_.recorder().signal_processes(signal, program_.pid());
    program_.send_signal(signal);
  }

  void wait_for_children() {
    Recorder& recorder = session_.recorder();
    const int64_t deadline_ns = monotonic_now_ns() + kChildrenGraceNs;
    // A process that one drain finds is known to be dead or alive only by the next.
    session_.drain();
    session_.drain();
    while (recorder.has_processes() && !session_.is_over() && monotonic_now_ns() < deadline_ns &&
           !signals_.relay()) {
      session_.wait(signals_.fd(), recorder.deaths().get());
      session_.drain();
    }
    if (outcome_.timed_out) return signal_all(SIGKILL);
    const std::vector<std::string> running = recorder.running_programs();
    if (running.empty() || session_.is_over()) return;
    session_.warn(fmt::format("{} outlived the program ({}{}); later work is not in the profile",
                              format_count(running.size(), "process", "processes"),
                              base_name(running.front()),
                              running.front() == running.back() ? "" : " and others"));
  }

  void finish_recording() {
    recording_ = false;
    const auto failure = session_.finish([this] { return signals_.relay(); });
    if (failure) print_notice(*failure);
    outcome_.readable = !failure;
    outcome_.unwind_check = session_.unwind_check_lines();
  }

  ChildProgram& program_;
  SignalRelay& signals_;
  Session& session_;
  std::optional<std::chrono::nanoseconds> timeout_;
  int64_t start_ns_ = monotonic_now_ns();
  bool recording_ = true;
  RecordOutcome outcome_;
};

}  // namespace

RecordOutcome record_program(const std::vector<std::string>& command, RecordSettings settings,
                             std::optional<std::chrono::nanoseconds> timeout) {
  reserve_standard_descriptors();
  const std::string path = find_program(command.front());
  const std::string library = find_preload_library();
  const shared::Obstacle obstacle = obstacle_of(path);
  if (is_same_file(path, settings.output))
    throw Error(fmt::format("cannot write {}: it is the program", settings.output));
  Listener listener;
  ChildProgram program(path, command,
                       program_environment(shared::needs_preload_removed(obstacle) ? "" : library,
                                           session_variable(listener, settings)));
  SignalRelay signals(program);
  prepare_to_collect();
  if (settings.output.empty()) settings.output = default_output_name(path, program.pid());
  Destination destination(settings.output);
  release_inherited_descriptors({STDIN_FILENO, STDOUT_FILENO});
  Session session(std::move(listener), settings, destination, {program.pid(), path, obstacle, command});
  program.release();

  RecordOutcome outcome = Supervisor(program, signals, session, timeout).run();
  outcome.output = settings.output;
  outcome.readable = outcome.readable && destination.is_regular_file();
  return outcome;
}

}  // namespace prof
