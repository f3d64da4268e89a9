// sigaction and its older relatives.
#include <dlfcn.h>

#include <cerrno>
#include <csignal>

#include "preload/process/modules.h"
#include "preload/process/next.h"
#include "preload/process/signals.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace prof {
namespace {

using shared::kSampleSignal;

struct sigaction load_program_action(int signal) {
  const ProgramAction& stored = g_program_actions[signal];
  struct sigaction action {};
  action.sa_sigaction = stored.handler.load();
  action.sa_flags = stored.flags.load();
  mask_of(action.sa_mask) = stored.mask.load();
  return action;
}

void store_program_action(int signal, const struct sigaction& action) {
  ProgramAction& stored = g_program_actions[signal];
  stored.mask.store(mask_of(action.sa_mask) & ~(bit_of(SIGKILL) | bit_of(SIGSTOP)));
  stored.flags.store(action.sa_flags);
  stored.handler.store(action.sa_sigaction);
}

bool is_our_handler(uint64_t handler) {
  return handler == address_of(on_sample_signal) || handler == address_of(on_alternate_stack_signal);
}

bool is_go_action(const struct sigaction& action) {
  constexpr int kGoFlags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  if ((action.sa_flags & kGoFlags) != kGoFlags || !is_function(action.sa_sigaction) ||
      action.sa_sigaction != g_program_actions[SIGSEGV].handler.load()) {
    return false;
  }
  // A build may leave out Go's note. dlsym is not safe in a signal handler, but this is start-up code.
  if (has_go_module() || dlsym(RTLD_DEFAULT, "_cgo_topofstack") != nullptr) return true;
  dlerror();
  return false;
}

int exchange_sample_action(const struct sigaction* action, struct sigaction* previous) {
  const struct sigaction stored = load_program_action(kSampleSignal);
  if (action != nullptr) {
    if (!is_our_handler(address_of(action->sa_sigaction))) {
      g_process.handler_is_go.store(false);
      store_program_action(kSampleSignal, *action);
      g_process.handler_is_go.store(is_go_action(*action));
    }
    install_sample_handler();
  }
  if (previous != nullptr) *previous = stored;
  return 0;
}

int exchange_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  if (!is_active() || signal <= 0 || signal >= NSIG) return PROF_NEXT(sigaction)(signal, action, previous);
  const bool borrowed = (action != nullptr || signal == kSampleSignal) && in_borrowed_process();
  if (signal == kSampleSignal && !borrowed) return exchange_sample_action(action, previous);

  const struct sigaction stored = load_program_action(signal);
  struct sigaction real {};
  if (action != nullptr && !borrowed) {
    real = *action;
    mask_of(real.sa_mask) = to_real_mask(mask_of(real.sa_mask));
    g_program_actions[signal].mask.store(mask_of(action->sa_mask));
    if ((real.sa_flags & SA_ONSTACK) != 0 && is_function(real.sa_sigaction) &&
        !is_our_handler(address_of(real.sa_sigaction))) {
      g_program_actions[signal].handler.store(real.sa_sigaction);
      real.sa_sigaction = on_alternate_stack_signal;
    }
    action = &real;
  }
  const int result = PROF_NEXT(sigaction)(signal, action, previous);
  if (result != 0 || previous == nullptr) return result;
  if (previous->sa_sigaction == on_sample_signal) *previous = stored;
  if (previous->sa_sigaction == on_alternate_stack_signal) previous->sa_sigaction = stored.sa_sigaction;
  SignalMask& mask = mask_of(previous->sa_mask);
  if (mask == (to_real_mask(mask_of(stored.sa_mask)) & mask) && (mask & kProxyBit) != 0) {
    mask = (mask & ~kBothBits) | (mask_of(stored.sa_mask) & kBothBits);
  }
  return 0;
}

// `flags` are those that `next` would install the handler with.
sighandler_t exchange_handler(sighandler_t (*next)(int, sighandler_t), int signal, sighandler_t handler,
                              int flags) {
  if (!is_active() || signal <= 0 || signal >= NSIG || handler == SIG_ERR) return next(signal, handler);
  if (signal != kSampleSignal) {
    const sighandler_t previous = next(signal, handler);
    return is_our_handler(address_of(previous)) ? load_program_action(signal).sa_handler : previous;
  }
  struct sigaction action {};
  struct sigaction previous {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  return exchange_action(signal, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

sighandler_t set_lasting_handler(int signal, sighandler_t handler) {
  return exchange_handler(PROF_NEXT(signal), signal, handler, SA_RESTART);
}

sighandler_t set_one_shot_handler(int signal, sighandler_t handler) {
  return exchange_handler(PROF_NEXT(__sysv_signal), signal, handler,
                          static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

}  // namespace
}  // namespace prof

using prof::shared::kSampleSignal;

PROF_EXPORT int sigaction(int signal, const struct sigaction* action, struct sigaction* previous) noexcept {
  return prof::exchange_action(signal, action, previous);
}
PROF_EXPORT int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous) noexcept {
  return prof::exchange_action(signal, action, previous);
}

PROF_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return prof::set_lasting_handler(number, handler);
}
PROF_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) noexcept {
  return prof::set_lasting_handler(number, handler);
}
PROF_EXPORT sighandler_t ssignal(int number, sighandler_t handler) noexcept {
  return prof::set_lasting_handler(number, handler);
}
PROF_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  return prof::set_one_shot_handler(number, handler);
}
PROF_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return prof::set_one_shot_handler(number, handler);
}

PROF_EXPORT sighandler_t sigset(int number, sighandler_t handler) noexcept {
  if (number != kSampleSignal || !prof::is_active())
    return prof::exchange_handler(PROF_NEXT(sigset), number, handler, 0);
  const bool holding = handler == SIG_HOLD;
  struct sigaction action {};
  struct sigaction previous {};
  action.sa_handler = handler;
  sigset_t only{};
  sigset_t before{};
  prof::mask_of(only) = prof::kSampleBit;
  if (prof::exchange_action(number, holding ? nullptr : &action, &previous) != 0 ||
      sigprocmask(holding ? SIG_BLOCK : SIG_UNBLOCK, &only, &before) != 0) {
    return SIG_ERR;
  }
  return (prof::mask_of(before) & prof::kSampleBit) != 0 ? SIG_HOLD : previous.sa_handler;
}

PROF_EXPORT int sigignore(int number) noexcept {
  struct sigaction action {};
  action.sa_handler = SIG_IGN;
  return prof::exchange_action(number, &action, nullptr);
}

PROF_EXPORT int siginterrupt(int number, int interrupt) noexcept {
  if (number != kSampleSignal || !prof::is_active()) return PROF_NEXT(siginterrupt)(number, interrupt);
  struct sigaction action {};
  prof::exchange_action(number, nullptr, &action);
  action.sa_flags = interrupt != 0 ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
  return prof::exchange_action(number, &action, nullptr);
}
