#include "collector/launch/record.h"

#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <filesystem>

#include "collector/base/background_writer.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/launch/program_environment.h"
#include "collector/launch/signal_relay.h"
#include "collector/launch/timeout.h"
#include "collector/launch/trial_channel.h"
#include "preload/shared/program_file.h"

namespace prof::launch {
namespace {

// How long descendants are recorded after the program has ended. A daemon delays our exit this long.
constexpr int64_t kChildrenGraceNs = 2 * kSecondNs;
// How long SIGTERM waits for the dump to be written, so that it comes before what the program then prints.
constexpr std::chrono::milliseconds kDumpPatience{200};
constexpr int kSummaryPatienceMs = 500;

// Runs until the program and its recording have both ended. Whatever it waits for, and whatever becomes of
// the recording, it goes on passing signals, reaping and enforcing the timeout.
class Supervisor {
 public:
  Supervisor(ChildProgram& program, SignalRelay& signals, recording::Session& session,
             recording::Destination& destination, Remote& remote,
             std::optional<std::chrono::nanoseconds> timeout)
      : program_(program),
        signals_(signals),
        session_(session),
        destination_(destination),
        remote_(remote),
        timeout_(timeout, session,
                 {program.pid(), [&program](int signal) { program.send_signal(signal); },
                  [this](const std::string& text) { print_before_signal(text); }}),
        messages_(Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1))) {}

  // Throws only LaunchError.
  RecordOutcome run();

 private:
  void drain();
  void step();
  bool attend();
  bool is_hurried();
  void print_before_signal(const std::string& text);
  void wait_for_children();
  void finish_recording();
  void install_profile();
  void deliver_messages();

  ChildProgram& program_;
  SignalRelay& signals_;
  recording::Session& session_;
  recording::Destination& destination_;
  Remote& remote_;
  Timeout timeout_;
  BackgroundWriter messages_;  // to standard error
  LateVariableCheck late_variables_;
  bool recording_ = true;
  bool asked_to_stop_ = false;
  RecordOutcome outcome_;
};

RecordOutcome Supervisor::run() {
  program_.release();
  session_.storage().begin();
  timeout_.start();
  session_.attempt(
      [this] { remote_.start([this](const std::string& text) { messages_.write(notice_line(text)); }); });
  while (!program_.poll_end()) step();
  outcome_.status = *program_.poll_end();
  outcome_.timed_out = timeout_.has_struck();
  if (recording_) {
    session_.attempt([this] { wait_for_children(); });
    session_.attempt([this] { session_.note_reaped_cpu(program_.cpu_ns()); });
    session_.attempt([this] { finish_recording(); });
  }
  session_.attempt([this] { session_.remove_jit_files(); });
  session_.attempt([this] { install_profile(); });
  remote_.finish();
  session_.attempt([this] { deliver_messages(); });
  return std::move(outcome_);
}

void Supervisor::drain() {
  if (const std::optional<int> status = program_.poll_end())
    session_.note_reaped({*status, program_.usage()});
  session_.drain();
  session_.attempt([this] {
    late_variables_.run(session_);
    if (const auto notice = session_.storage().take_notice()) messages_.write(notice_line(*notice));
  });
}

void Supervisor::step() {
  bool signalled = true;
  if (recording_) {
    signalled = session_.wait(signals_.fd());
    drain();
  } else {
    pollfd source{signals_.fd(), POLLIN, 0};
    poll(&source, 1, timeout_.is_set() ? Timeout::kPollMs : -1);
  }
  if (signalled || timeout_.is_set()) attend();
  if (recording_ && session_.is_over()) session_.attempt([this] { finish_recording(); });
}

// Relays a signal and enforces the timeout. True if that signal asks to stop.
bool Supervisor::attend() {
  const bool asked = signals_.relay();
  asked_to_stop_ = asked_to_stop_ || asked;
  if (!program_.poll_end()) timeout_.enforce(recording_);
  return asked;
}

// Whether a signal or the timeout forbids waiting any longer for a slow reader of our output.
bool Supervisor::is_hurried() {
  attend();
  return asked_to_stop_ || timeout_.is_due();
}

void Supervisor::print_before_signal(const std::string& text) {
  messages_.write(text);
  messages_.wait_for(kDumpPatience);
}

void Supervisor::wait_for_children() {
  const capture::Capture& capture = session_.capture();
  const int64_t deadline_ns = monotonic_now_ns() + kChildrenGraceNs;
  // A process that one drain finds is known to be dead or alive only by the next.
  drain();
  drain();
  while ((capture.has_processes() || program_.has_orphans()) && !session_.is_over() &&
         monotonic_now_ns() < deadline_ns && !attend()) {
    session_.wait(signals_.fd(), capture.deaths().get());
    drain();
  }
  if (outcome_.timed_out) return timeout_.signal_all(SIGKILL);
  const std::vector<std::string> running = capture.running_programs();
  if (running.empty() || session_.is_over()) return;
  session_.warn(fmt::format("{} outlived the program ({}{}); later work is not in the profile",
                            format_count(running.size(), "process", "processes"), base_name(running.front()),
                            running.front() == running.back() ? "" : " and others"));
}

void Supervisor::finish_recording() {
  recording_ = false;
  const auto failure = session_.finish([this] { return attend(); }, [this] { return is_hurried(); });
  remote_.close_port();
  if (failure) messages_.write(notice_line(*failure));
  if (!failure) outcome_.kept = session_.storage().result();
  outcome_.unwind_check = session_.unwind_check_lines();
}

void Supervisor::install_profile() {
  try {
    destination_.install();
  } catch (const Error& error) {
    outcome_.kept = {};
    messages_.write(notice_line(error.what()));
  }
}

void Supervisor::deliver_messages() {
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  outcome_.stderr_stalled = !messages_.wait_for_reader([this] { return is_hurried(); }) ||
                            (is_hurried() && poll(&stream, 1, kSummaryPatienceMs) == 0);
}

}  // namespace

RecordOutcome record_program(const std::vector<std::string>& command, LaunchSettings settings,
                             std::optional<int> trial_socket, const OpenRemote& open_remote) {
  std::optional<TrialChannel> trial;
  if (trial_socket) trial.emplace(*trial_socket);
  reserve_standard_descriptors();
  const std::string path = find_program(command.front());
  const auto [obstacle, library] = preload_for(path, settings.heap);
  if (std::error_code missing; std::filesystem::equivalent(path, settings.output, missing))
    throw Error(fmt::format("cannot write {}: it is the program", settings.output));
  settings.may_be_killed = getpid() == 1;
  capture::Listener listener;
  ChildProgram program(
      path, command,
      program_environment(library, session_variable(listener, settings), runtime_variables(settings)));
  SignalRelay signals(program);
  prepare_to_collect();
  choose_output(settings, path, program.pid());
  // After the forks, so that no child has the port or libcurl.
  const std::unique_ptr<Remote> remote = open_remote(settings.remote, path, listener.session().name);
  recording::Destination destination(settings.output);
  release_inherited_descriptors({STDIN_FILENO, STDOUT_FILENO});
  recording::Session session(std::move(listener), settings, destination, {program.pid(), path, obstacle},
                             command);
  if (trial) {
    program.adopt_orphans();
    trial->await_start(program.pid());
  }
  RecordOutcome outcome = Supervisor(program, signals, session, destination, *remote, settings.timeout).run();
  if (!outcome.kept.file.empty()) outcome.export_path = settings.export_path;
  return outcome;
}

}  // namespace prof::launch
