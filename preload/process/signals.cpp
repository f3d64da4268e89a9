#include "preload/process/signals.h"

#include <sys/single_threaded.h>

#include "preload/handler/timer.h"

namespace prof {
namespace {

using shared::kSampleSignal;

constexpr unsigned long kHasRestorer = 0x04000000;  // SA_RESTORER, which libc keeps to itself

void remember(int signal, const KernelAction& action) {
  ProgramAction& program = g_program_actions[signal];
  program.mask.store(action.mask);
  program.flags.store(static_cast<int>(action.flags));
  program.handler.store(action.handler);
}

void adopt_alternate_stack_handlers() {
  for (int signal = 1; signal < NSIG; ++signal) {
    KernelAction action{};
    if (signal == kSampleSignal || exchange_kernel_action(signal, nullptr, &action) < 0 ||
        (action.flags & SA_ONSTACK) == 0 || !is_function(action.handler)) {
      continue;
    }
    remember(signal, action);
    action.handler = on_alternate_stack_signal;
    exchange_kernel_action(signal, &action, nullptr);
  }
}

}  // namespace

void install_sample_handler() {
  const ProgramAction& program = g_program_actions[kSampleSignal];
  const bool restart = !is_function(program.handler.load()) || (program.flags.load() & SA_RESTART) != 0;
  const KernelAction action = {on_sample_signal,
                               SA_SIGINFO | SA_ONSTACK | kHasRestorer | (restart ? SA_RESTART : 0),
                               prof_return_from_signal, ~SignalMask{0}};
  exchange_kernel_action(kSampleSignal, &action, nullptr);
}

void adopt_signal_actions() {
  KernelAction previous{};
  exchange_kernel_action(kSampleSignal, nullptr, &previous);
  remember(kSampleSignal, previous);
  install_sample_handler();
  stack_t stack{};
  if (sys(SYS_sigaltstack, nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) == 0) {
    adopt_alternate_stack_handlers();
  }
}

void adopt_signal_mask() {
  SignalMask real = 0;
  if (change_real_mask(SIG_BLOCK, 0, &real) < 0) return;
  const bool is_first_thread = t_thread != nullptr && t_thread->stack.grows_from != 0;
  if ((real & kSampleBit) == 0 && !is_first_thread) return;  // the creator's proxy bit, if any
  if ((real & kBothBits) == 0) return;
  t_signals.not_proxied = kBothBits & ~real;
  change_real_mask(SIG_SETMASK, to_real_mask(real));
}

void stop_holding() {
  if (resume_after_hold()) change_real_mask(SIG_UNBLOCK, kSampleBit);
}

void install_signal_stack(ThreadState& thread) {
  const stack_t ours = {to_pointer(thread.signal_stack.low), 0, thread.signal_stack.size()};
  stack_t previous{};
  if (sys(SYS_sigaltstack, &ours, &previous) < 0) {
    thread.signal_stack = {};
  } else if ((previous.ss_flags & SS_DISABLE) == 0) {
    thread.program_signal_stack = previous;
  }
}

bool has_signal_stack(const ThreadState& thread) { return thread.signal_stack.size() != 0; }

bool remove_signal_stack(ThreadState& thread) {
  if (!has_signal_stack(thread)) return true;
  stack_t stack = thread.program_signal_stack;
  if (stack.ss_size == 0) {
    stack.ss_flags = SS_DISABLE;
  } else {
    change_real_mask(SIG_BLOCK, kSampleBit);  // the task clock stops late, and that stack may be gone
  }
  return sys(SYS_sigaltstack, &stack, nullptr) == 0;
}

SignalsForExec::SignalsForExec(Kind kind) {
  if (change_real_mask(SIG_BLOCK, 0, &real_mask_) < 0) return;
  const SignalMask wanted = to_program_mask(real_mask_);
  mask_changed_ = wanted != real_mask_;
  if (mask_changed_) change_real_mask(SIG_SETMASK, wanted);

  // The kernel deletes the clocks at exec, but not a signal of theirs that is blocked and pending.
  if (kind == Kind::exec && t_thread != nullptr && !in_borrowed_process()) {
    stopped_ = !t_signals.holding;
    stop_sampling(*t_thread);
    if ((wanted & kSampleBit) != 0) discard_pending_samples();
  }
  // Ignoring the signal stops the sampling of all threads, which is too much for as long as system() takes.
  if (kind == Kind::shell && __libc_single_threaded == 0) return;
  KernelAction action{};
  if (address_of(g_program_actions[kSampleSignal].handler.load()) == address_of(SIG_IGN) &&
      exchange_kernel_action(kSampleSignal, nullptr, &action) == 0 && action.handler == on_sample_signal) {
    action.handler = g_program_actions[kSampleSignal].handler.load();
    ignoring_ = exchange_kernel_action(kSampleSignal, &action, nullptr) == 0;
  }
}

SignalsForExec::~SignalsForExec() {
  if (ignoring_) install_sample_handler();
  if (stopped_) start_sampling(*t_thread);
  if (mask_changed_) change_real_mask(SIG_SETMASK, real_mask_);
}

}  // namespace prof
