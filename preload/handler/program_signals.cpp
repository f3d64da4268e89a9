#include "preload/handler/program_signals.h"

#include <fcntl.h>

#include "preload/handler/directed_signals.h"
#include "preload/handler/interrupted_calls.h"
#include "preload/handler/sample.h"
#include "preload/handler/state.h"
#include "preload/handler/timer.h"

namespace prof {
namespace {

bool has_go_handler(int signal) {
  return g_process.handler_is_go.load(std::memory_order_relaxed) &&
         g_program_actions[signal].handler.load() == g_program_actions[shared::kSampleSignal].handler.load();
}

// Where the kernel would have put the signal frame but for our alternate stack, or 0 to leave it.
uint64_t proper_stack_top(int signal, const ucontext_t& context, bool wants_alternate_stack) {
  const ThreadState* thread = t_thread;
  const uint64_t sp = stack_pointer(context);
  if (thread == nullptr || !thread->signal_stack.contains(address_of(&context)) ||
      thread->signal_stack.contains(sp)) {
    return 0;
  }
  if (!wants_alternate_stack) return sp - kRedZoneBytes;
  if (has_go_handler(signal)) return 0;  // it insists on the stack that the kernel knows
  const uint64_t low = address_of(thread->program_signal_stack.ss_sp);
  const AddressRange stack = {low, low + thread->program_signal_stack.ss_size};
  if (stack.contains(sp)) return sp - kRedZoneBytes;
  if (stack.size() != 0) return stack.size() > signal_frame_bytes(context) ? stack.high : 0;
  // Go asks the kernel directly and adopts our stack. It needs it on a goroutine's small stack, and for its
  // own handlers, which block everything.
  const bool blocks_everything = (g_program_actions[signal].mask.load() & bit_of(SIGSEGV)) != 0;
  return thread->stack.readable.contains(sp) && !blocks_everything ? sp - kRedZoneBytes : 0;
}

struct Delivery {
  int signal;
  siginfo_t* info;
  ucontext_t* context;
  bool from_kernel;  // a sanitizer or a chain of handlers may call ours as a plain function
};

void run_program_handler(SignalHandler handler, const Delivery& delivery, bool wants_alternate_stack) {
  if (delivery.from_kernel) {
    enter_handler(handler, delivery.signal, delivery.info, delivery.context,
                  proper_stack_top(delivery.signal, *delivery.context, wants_alternate_stack));
  }
  handler(delivery.signal, delivery.info, delivery.context);
}

bool is_task_clock_signal(const siginfo_t& info) {
  if (info.si_code != POLL_IN && info.si_code != POLL_HUP) return false;
  // The task clock's descriptor is the collector's. The program's would be set to raise this signal.
  return !is_function(g_program_actions[shared::kSampleSignal].handler.load()) ||
         sys(SYS_fcntl, info.si_fd, F_GETSIG) != shared::kSampleSignal;
}

// Addressed by the sender's own tid, a signal may carry any siginfo.
void send_again(const siginfo_t& info) {
  const long tid = sys(SYS_gettid);
  if (info.si_code == SI_TKILL) {
    t_signals.sender_pid = info.si_pid;
    t_signals.sender_uid = info.si_uid;
    t_signals.sent_again = !in_borrowed_process();
    sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), tid, shared::kSampleSignal, &info);
  } else {
    sys(SYS_rt_sigqueueinfo, tid, shared::kSampleSignal, &info);
  }
}

// The program has blocked the signal, so it must become pending: block it for real and send it again. Our
// clocks stop meanwhile, or their signals would be pending too, and swallow it.
void hold(const Delivery& delivery) {
  if (ThreadState* thread = t_thread; thread != nullptr && !in_borrowed_process()) stop_sampling(*thread);
  t_signals.holding = true;
  mask_of(delivery.context->uc_sigmask) |= kSampleBit;
  discard_pending_samples();
  send_again(*delivery.info);
}

void resend_swallowed_signal(const ThreadState& thread) {
  SignalMask pending = 0;
  if (!DirectedSignal(thread.descriptor).is_owed()) return;
  if (sys(SYS_rt_sigpending, &pending, sizeof pending) == 0 && (pending & kSampleBit) == 0) {
    sys(SYS_tgkill, g_process.pid, sys(SYS_gettid), shared::kSampleSignal);
  }
}

void forward(const Delivery& delivery) {
  if (t_thread != nullptr && delivery.info->si_code == SI_TKILL)
    DirectedSignal(t_thread->descriptor).settle();
  // At the end of a sigsuspend the context holds the mask to be restored afterwards, not the one in force.
  const bool ends_wait =
      t_signals.in_wait && (!delivery.from_kernel || returns_interrupted(*delivery.context));
  const SignalMask real = ends_wait ? t_signals.wait_mask : mask_of(delivery.context->uc_sigmask);
  if (ends_wait) t_signals.in_wait = false;
  if ((to_program_mask(real) & kSampleBit) != 0) return hold(delivery);
  // Outside a wait, the signal is no longer really blocked, as when a handler that blocked it has returned.
  if ((mask_of(delivery.context->uc_sigmask) & kSampleBit) == 0) resume_after_hold();

  ProgramAction& action = g_program_actions[shared::kSampleSignal];
  const SignalHandler handler = action.handler.load();
  const int flags = action.flags.load();
  if (!is_function(handler)) return;
  if ((flags & SA_RESETHAND) != 0) action.handler.store(nullptr);
  const SignalMask added = action.mask.load() | ((flags & SA_NODEFER) != 0 ? 0 : kSampleBit);
  const SignalMask beyond_proxy = added & kSampleBit & t_signals.not_proxied;
  if (delivery.from_kernel) change_real_mask(SIG_SETMASK, real | to_real_mask(added) | beyond_proxy);
  run_program_handler(handler, delivery, (flags & SA_ONSTACK) != 0);
}

// Go preempts a goroutine with a raw tgkill, and sends no other until that one has been handled. If a sample
// swallowed it, the garbage collector would wait for ever. Go's handler tolerates spare calls.
void offer_preemption(const Delivery& delivery) {
  if (!g_process.handler_is_go.load(std::memory_order_relaxed) ||
      (to_program_mask(mask_of(delivery.context->uc_sigmask)) & kSampleBit) != 0) {
    return;
  }
  delivery.info->si_code = SI_TKILL;
  forward(delivery);
}

}  // namespace

__thread ThreadSignals t_signals;
constinit ProgramAction g_program_actions[NSIG]{};

// The task clock stops late, so its signal may get in just before a held one is sent again.
bool claim_as_ours(siginfo_t& info) {
  const bool sent_again = t_signals.sent_again;
  t_signals.sent_again = false;
  if (!is_task_clock_signal(info)) return is_timer_signal(info);
  if (!sent_again) return true;
  info = {};
  info.si_signo = shared::kSampleSignal;
  info.si_code = SI_TKILL;
  info.si_pid = t_signals.sender_pid;
  info.si_uid = t_signals.sender_uid;
  return false;
}

bool resume_after_hold() {
  if (!t_signals.holding || in_borrowed_process()) return false;
  t_signals.holding = false;
  if (ThreadState* thread = t_thread) start_sampling(*thread);
  return true;
}

void discard_pending_samples() {
  const timespec no_wait = {};
  siginfo_t info{};
  while (sys(SYS_rt_sigtimedwait, &kSampleBit, &info, &no_wait, sizeof kSampleBit) > 0) {
    if (!claim_as_ours(info)) return send_again(info);
  }
}

void on_sample_signal(int signal, siginfo_t* info, void* context) {
  auto* interrupted = static_cast<ucontext_t*>(context);
  const bool from_kernel = entered_by_kernel(__builtin_frame_address(0), interrupted);
  if (!claim_as_ours(*info)) return forward({signal, info, interrupted, from_kernel});
  if (from_kernel) {
    undo_restart(*interrupted);
    if (t_signals.in_wait && returns_interrupted(*interrupted)) t_signals.wait_was_sampled = true;
  }
  ThreadState* thread = t_thread;
  if (from_kernel && thread != nullptr && thread->slot != nullptr) {
    take_sample(*thread, *interrupted, info->si_code != SI_TIMER);
    resend_swallowed_signal(*thread);
    if (info->si_code == SI_TIMER) offer_preemption({signal, info, interrupted, from_kernel});
  }
}

void on_alternate_stack_signal(int signal, siginfo_t* info, void* context) {
  auto* interrupted = static_cast<ucontext_t*>(context);
  const bool from_kernel = entered_by_kernel(__builtin_frame_address(0), interrupted);
  const SignalHandler handler = g_program_actions[signal].handler.load();
  if (is_function(handler)) run_program_handler(handler, {signal, info, interrupted, from_kernel}, true);
}

}  // namespace prof
