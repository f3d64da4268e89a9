#include "collector/launch/timeout.h"

#include <fmt/format.h>

#include <csignal>

#include "collector/base/terminal.h"
#include "collector/base/units.h"

namespace prof::launch {
namespace {

// From SIGTERM to SIGKILL.
constexpr int64_t kTerminationGraceNs = 2 * kSecondNs;

}  // namespace

void Timeout::enforce(bool recording) {
  if (is_due() && !has_struck()) {
    session_.attempt([&] { report(recording); });
    signal_all(SIGTERM);
    signal_all(SIGCONT);
    kill_ns_ = monotonic_now_ns() + kTerminationGraceNs;
  }
  if (kill_ns_ && monotonic_now_ns() >= *kill_ns_) signal_all(SIGKILL);
}

void Timeout::report(bool recording) {
  session_.note_timeout();
  const std::string limit = format_duration(limit_->count());
  session_.warn("the program was ended by the timeout, after " + limit);
  program_.print(notice_line(fmt::format("timeout: the program still runs after {}; ending it", limit)) +
                 (recording ? session_.dump() : ""));
}

void Timeout::signal_all(int signal) {
  session_.attempt([&] { session_.capture().signal_processes(signal, program_.pid); });
  program_.send_signal(signal);
}

}  // namespace prof::launch
