// sigaction and its older relatives. libc does the work; these only keep on_program_signal in place and
// unseen.
#include <csignal>

#include "preload/process/next.h"
#include "preload/process/signals.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace prof {
namespace {

int exchange_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  const CoveredAction before(signal);
  const bool may_need_cover = action != nullptr && (signal == SIGIO || is_function(action->sa_sigaction));
  const int result = PROF_NEXT(sigaction)(signal, action, previous);
  if (result != 0 || !is_active()) return result;
  if (may_need_cover) cover_action(signal);
  if (previous != nullptr) before.uncover(previous->sa_sigaction, previous->sa_flags);
  return 0;
}

sighandler_t exchange_handler(sighandler_t (*next)(int, sighandler_t), int signal, sighandler_t handler) {
  const CoveredAction before(signal);
  sighandler_t previous = next(signal, handler);
  if (is_active() && (signal == SIGIO || address_of(handler) > address_of(SIG_IGN))) cover_action(signal);
  int flags = 0;
  before.uncover(previous, flags);
  return previous;
}

}  // namespace
}  // namespace prof

PROF_EXPORT int sigaction(int signal, const struct sigaction* action, struct sigaction* previous) noexcept {
  return prof::exchange_action(signal, action, previous);
}
PROF_EXPORT int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous) noexcept {
  return prof::exchange_action(signal, action, previous);
}

PROF_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return prof::exchange_handler(PROF_NEXT(signal), number, handler);
}
PROF_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) noexcept {
  return prof::exchange_handler(PROF_NEXT(signal), number, handler);
}
PROF_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return prof::exchange_handler(PROF_NEXT(__sysv_signal), number, handler);
}
PROF_EXPORT sighandler_t sigset(int number, sighandler_t handler) noexcept {
  return prof::exchange_handler(PROF_NEXT(sigset), number, handler);
}
