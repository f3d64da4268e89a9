#include "collector/launch/collect.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/shortage.h"
#include "collector/base/terminal.h"
#include "collector/launch/collector_process.h"
#include "collector/launch/program_environment.h"
#include "collector/launch/timeout.h"
#include "collector/recording/session.h"

namespace prof::launch {
namespace {

constexpr int kHandshakeFd = 3;
// The program's exit waits for symbolization. After this long the rest is named from symbol tables alone.
constexpr int64_t kExitPatienceNs = 5 * kSecondNs;

// A way back to the standard error that a detached collector started with. It does not keep a pipe or a
// terminal open, so their readers still see the end when the program closes them. It does keep systemd's
// journal, a socket whose end nobody waits for.
class FirstStderr {
 public:
  FirstStderr();

  // Never waits for a reader. False for any other socket or another user's pipe, which cannot be opened
  // again.
  bool write(std::string_view line) const;

 private:
  Descriptor handle_;
  bool is_file_ = false;
  bool is_journal_ = false;
};

FirstStderr::FirstStderr() {
  struct stat status {};
  is_file_ = fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  is_journal_ = S_ISSOCK(status.st_mode) &&
                environment_value("JOURNAL_STREAM") == fmt::format("{}:{}", status.st_dev, status.st_ino);
  // In a file we must share the program's offset, or it would write over our line.
  handle_.reset(is_file_ || is_journal_ ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                        : open("/proc/self/fd/2", O_PATH | O_CLOEXEC));
}

bool FirstStderr::write(std::string_view line) const {
  if (is_journal_) return send(handle_.get(), line.data(), line.size(), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
  const std::string path = fmt::format("/proc/self/fd/{}", handle_.get());
  const Descriptor stream =
      is_file_ ? handle_.duplicate()
               : Descriptor(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return ::write(stream.get(), line.data(), line.size()) > 0;
}

recording::Session::Impatience impatient_at_exit() {
  return [deadline_ns = monotonic_now_ns() + kExitPatienceNs] { return monotonic_now_ns() > deadline_ns; };
}

// Gives those that stop the collector. A signal to all of a container's processes is not meant for us.
std::vector<int> choose_signals(pid_t first_pid) {
  std::signal(SIGHUP, SIG_IGN);
  if (first_pid != 1) return {SIGINT, SIGTERM};
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal != SIGCHLD) std::signal(signal, SIG_IGN);
  }
  return {};
}

// Leaves the signal in the queue, so that it ends every later wait too.
bool has_signal(const SignalQueue& signals) {
  pollfd queue{signals.fd(), POLLIN, 0};
  return poll(&queue, 1, 0) > 0;
}

void record_until_all_have_ended(recording::Session& session, pid_t pid, const ProcessWatch& first,
                                 const SignalQueue& signals, Timeout& timeout,
                                 const FirstStderr& first_stderr) {
  const capture::Capture& capture = session.capture();
  LateVariableCheck late_variables;
  bool published = false;
  uint64_t departures = 0;
  while (!session.is_over() && !has_signal(signals)) {
    session.wait(signals.fd(), published ? -1 : first.pidfd().get());
    const bool first_ended = first.ended();
    // At once, since an older kernel tells only until the parent has reaped it.
    if (const std::optional<int> status = first_ended ? first.wait_status() : std::nullopt)
      session.note_reaped({*status});
    session.drain();
    late_variables.run(session);
    if (const auto notice = session.storage().take_notice()) first_stderr.write(notice_line(*notice));
    if (timeout.has_struck() || (!first_ended && !capture.first_process_waits())) timeout.enforce(true);
    if (departures != capture.first_process_departures()) {
      departures = capture.first_process_departures();
      session.checkpoint(impatient_at_exit());
    }
    if (!first_ended && !capture.first_process_waits()) continue;
    // The kernel is about to kill all the others, and us.
    if (pid == 1) return;
    // A process that one drain finds is known to be dead or alive only by the next.
    if (!published) session.drain();
    if (!capture.has_processes(first_ended ? 0 : pid)) return;
    if (!std::exchange(published, true)) session.publish(impatient_at_exit());
  }
}

// The program may outlast its recording. It may then read the file that the profile is to replace, and must
// still be ended by the timeout.
void install_when_ended(recording::Destination& destination, const capture::Capture& capture,
                        const ProcessWatch& first, const SignalQueue& signals, Timeout& timeout) {
  std::array<pollfd, 2> sources{{{first.pidfd().get(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
  while ((destination.awaits_install() || timeout.is_set()) && !capture.first_process_waits() &&
         !first.ended()) {
    if (has_signal(signals)) {
      if (!destination.awaits_install()) return;
      throw Error("the collector was stopped before the program ended; the profile is in " +
                  destination.salvage());
    }
    timeout.enforce(false);
    poll(sources.data(), sources.size(), Timeout::kPollMs);
  }
  destination.install();
}

// The program goes on waiting at its exit meanwhile.
void while_beating(const capture::Capture& capture, const std::function<void()>& work) {
  constexpr std::chrono::milliseconds kBeatInterval{100};
  std::promise<void> done;
  const std::jthread heart([&, end = done.get_future()] {
    while (end.wait_for(kBeatInterval) != std::future_status::ready) capture.beat();
  });
  // Destroyed before the thread is joined, which makes the future ready even if the work throws.
  const std::promise<void> at_return = std::move(done);
  work();
}

}  // namespace

void collect_for(pid_t pid, const std::string& program, bool heap, const Finishers& finishers,
                 const OpenRemote& open_remote) {
  if (fcntl(kHandshakeFd, F_SETFD, FD_CLOEXEC) != 0)
    throw Error("collect is for libprof.so to run; try prof record");
  reserve_standard_descriptors();
  const SignalQueue signals(choose_signals(pid));
  prepare_to_collect();

  LaunchSettings settings = settings_from_environment(heap);
  settings.may_be_killed = true;
  choose_output(settings, program, pid);
  capture::Listener listener;
  const std::unique_ptr<Remote> remote = open_remote(settings.remote, program, listener.session().name);
  std::string answer = session_variable(listener, settings);
  for (const std::string& entry : runtime_variables(settings)) answer += '\0' + entry;
  std::error_code no_folder;
  const std::filesystem::path first_folder = std::filesystem::current_path(no_folder);
  recording::Destination destination(settings.output);
  recording::Session session(std::move(listener), settings, destination, {pid, program});
  const ProcessWatch first(pid);
  const FirstStderr first_stderr;
  release_inherited_descriptors({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
  // A daemon's collector should not keep a file system busy.
  if (chdir("/") != 0 || !write_fully(kHandshakeFd, answer)) return;
  // After a failure only our exit closes it, so that the program waits until the cause has been printed.
  close(kHandshakeFd);
  session.storage().begin();

  Timeout timeout(settings.timeout, session,
                  {pid, [&](int signal) { first.send_signal(signal); },
                   [&](const std::string& text) { first_stderr.write(text); }});
  session.attempt(
      [&] { remote->start([&](const std::string& text) { first_stderr.write(notice_line(text)); }); });
  session.attempt([&] { record_until_all_have_ended(session, pid, first, signals, timeout, first_stderr); });
  std::optional<std::string> failure;
  try {
    failure = session.finish(impatient_at_exit(), [&] { return has_signal(signals); });
    remote->close_port();
    install_when_ended(destination, session.capture(), first, signals, timeout);
    session.remove_jit_files(session.capture().first_process_waits() ? pid : 0);
    recording::Storage::Result kept = session.storage().result();
    if (!kept.file.empty()) kept.file = first_folder / kept.file;
    if (!settings.quiet && !failure) first_stderr.write(finishers.summarize(kept));
    if (!settings.export_path.empty() && !failure)
      while_beating(session.capture(),
                    [&] { finishers.write_export(kept.file, first_folder / settings.export_path); });
    for (const std::string& line : session.unwind_check_lines()) first_stderr.write(notice_line(line));
  } catch (const std::exception& error) {
    failure = cause_of(error);
  }
  // If the failure cannot be written to standard error, the library prints it when the program exits.
  const bool untold = failure && !first_stderr.write(notice_line(*failure));
  session.capture().announce_complete_file(untold ? *failure : "");
  // The program is now free to exit.
  remote->finish();
}

}  // namespace prof::launch
