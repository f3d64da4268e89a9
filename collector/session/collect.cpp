#include "collector/session/collect.h"

#include <csignal>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/session/collector_process.h"
#include "collector/session/session.h"

namespace prof {
namespace {

constexpr int kHandshakeFd = 3;
// The program's exit waits for its names. After this it gets those of symbol tables.
constexpr int64_t kExitPatienceNs = 5 * kSecondNs;

Session::Impatience impatient_at_exit() {
  return [deadline_ns = monotonic_now_ns() + kExitPatienceNs] { return monotonic_now_ns() > deadline_ns; };
}

void record_until_all_have_ended(Session& session, pid_t pid, const SignalQueue& signals) {
  Recorder& recorder = session.recorder();
  const ProcessWatch first(pid);
  bool published = false;
  while (!session.is_over() && !signals.next()) {
    session.wait(signals.fd(), published ? -1 : first.pidfd().get());
    const bool first_ended = first.ended();
    session.drain();
    if (!first_ended && recorder.exiting_pid() == 0) continue;
    // A process that one drain finds is known to be dead or alive only by the next.
    if (!published) session.drain();
    if (!recorder.has_processes(first_ended ? 0 : pid)) return;
    if (!std::exchange(published, true)) session.publish(impatient_at_exit());
  }
}

}  // namespace

void collect_for(pid_t pid, const std::string& program) {
  if (fcntl(kHandshakeFd, F_SETFD, FD_CLOEXEC) != 0)
    throw Error("collect is for libprof.so to run; try prof record");
  Descriptor handshake(kHandshakeFd);
  reserve_standard_descriptors();
  setsid();
  const SignalQueue signals({SIGINT, SIGTERM});
  std::signal(SIGHUP, SIG_IGN);
  prepare_to_collect();

  RecordSettings settings = settings_from_environment();
  if (settings.output.empty()) settings.output = default_output_name(program, pid);
  Listener listener;
  const std::string variable = session_variable(listener, settings);
  Destination destination(settings.output);
  Session session(std::move(listener), settings, destination, {pid, program});
  release_inherited_descriptors({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
  // A daemon's collector should not keep a file system busy.
  if (chdir("/") != 0 || !write_fully(handshake.get(), variable)) return;
  handshake.reset();

  record_until_all_have_ended(session, pid, signals);
  session.finish(impatient_at_exit());
}

}  // namespace prof
