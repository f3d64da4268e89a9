#include "preload/process/signals.h"

#include "preload/process/clocks.h"
#include "preload/process/threads.h"

namespace prof {
namespace {

constexpr unsigned long kHasRestorer = 0x04000000;  // SA_RESTORER, which libc keeps to itself

KernelAction our_action(SignalHandler handler, SignalMask mask) {
  return {handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | kHasRestorer, prof_return_from_signal, mask};
}

void remember(int signal, const KernelAction& action) {
  if (signal == sample_signal()) g_displaced_sample_mask.store(action.mask);
  g_displaced_actions[signal].flags.store(action.flags);
  g_displaced_actions[signal].handler.store(action.handler);
}

// Go's handlers insist on the stack that the kernel knows. Its mark is that they block everything.
bool is_go_action(const KernelAction& action) {
  constexpr unsigned long kGoFlags = SA_SIGINFO | SA_ONSTACK;
  constexpr SignalMask kFaults = bit_of(SIGSEGV) | bit_of(SIGBUS);
  return g_process.has_go.load() && (action.flags & kGoFlags) == kGoFlags &&
         (action.mask & kFaults) == kFaults;
}

bool needs_cover(int signal, const KernelAction& action) {
  if (action.handler == on_program_signal || is_ignored(action.handler) || is_go_action(action)) return false;
  return signal == SIGIO || is_function(action.handler);
}

}  // namespace

void install_handlers() {
  claim_sample_signal();
  cover_action(SIGIO);
  stack_t stack{};
  if (sys(SYS_sigaltstack, nullptr, &stack) < 0 || (stack.ss_flags & SS_DISABLE) != 0) return;
  for (int signal = 1; signal < NSIG; ++signal) cover_action(signal);
}

// What is displaced is noted first, since its signal may come at once.
void claim_sample_signal() {
  KernelAction present{};
  if (exchange_kernel_action(sample_signal(), nullptr, &present) < 0 || present.handler == on_sample_signal)
    return;
  // Beside libc's handler, an ignored signal can only be our own doing.
  if (is_active() && !is_function(present.handler)) return;
  remember(sample_signal(), present);
  const KernelAction ours = our_action(on_sample_signal, ~SignalMask{0});
  exchange_kernel_action(sample_signal(), &ours, nullptr);
}

void ignore_sample_signal(KernelAction* previous) {
  const KernelAction ignore = {to_pointer<void(int, siginfo_t*, void*)>(address_of(SIG_IGN))};
  exchange_kernel_action(sample_signal(), &ignore, previous);
}

void exchange_displaced_sample_action(const KernelAction* action, KernelAction* previous) {
  const DisplacedAction& stored = g_displaced_actions[sample_signal()];
  const KernelAction before = {stored.handler.load(), stored.flags.load(), prof_return_from_signal,
                               g_displaced_sample_mask.load()};
  if (action != nullptr && action->handler != on_sample_signal) remember(sample_signal(), *action);
  if (previous != nullptr) *previous = before;
}

void cover_action(int signal) {
  KernelAction action{};
  if (signal == sample_signal() || exchange_kernel_action(signal, nullptr, &action) < 0 ||
      !needs_cover(signal, action) || in_borrowed_process()) {
    return;
  }
  remember(signal, action);
  KernelAction cover = is_function(action.handler) ? action : our_action(on_program_signal, action.mask);
  cover.handler = on_program_signal;
  if (signal == SIGIO) cover.flags |= SA_SIGINFO;
  KernelAction replaced = action;
  exchange_kernel_action(signal, &cover, &replaced);
  // The signal has come meanwhile, and reset its action.
  if (replaced.handler != action.handler) exchange_kernel_action(signal, &replaced, nullptr);
}

CoveredAction::CoveredAction(int signal) {
  if (signal <= 0 || signal >= NSIG) return;
  handler_ = g_displaced_actions[signal].handler.load();
  flags_ = g_displaced_actions[signal].flags.load();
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
  change_mask(SIG_BLOCK, sample_bit());  // the task clock stops late
  stack_t stack = thread.program_signal_stack;
  if (stack.ss_size == 0) stack.ss_flags = SS_DISABLE;
  return sys(SYS_sigaltstack, &stack, nullptr) == 0;
}

SignalsForExec::SignalsForExec() {
  if (t_thread != nullptr && t_thread->slot != nullptr && !in_borrowed_process()) {
    thread_ = t_thread;
    thread_->slot->in_exec.store(1, std::memory_order_relaxed);
    suspend_clocks(*thread_);
  }
  // The kernel ends both clocks at exec, but keeps a signal of the task clock's that is blocked and pending.
  const bool may_be_pending = thread_ != nullptr && (change_mask(SIG_BLOCK, 0) & sample_bit()) != 0;
  if (may_be_pending || is_ignored(g_displaced_actions[sample_signal()].handler.load()))
    ignore_sample_signal(&ours_);
}

SignalsForExec::~SignalsForExec() {
  if (is_function(ours_.handler)) exchange_kernel_action(sample_signal(), &ours_, nullptr);
  if (thread_ == nullptr) return;
  thread_->slot->in_exec.store(0, std::memory_order_relaxed);
  resume_clocks(*thread_);
}

}  // namespace prof
