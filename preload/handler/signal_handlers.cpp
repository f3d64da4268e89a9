#include "preload/handler/signal_handlers.h"

#include <fcntl.h>

#include <cerrno>

#include "preload/handler/interrupted_calls.h"
#include "preload/handler/sample.h"
#include "preload/handler/thread_table.h"
#include "preload/handler/timer.h"

namespace prof {
namespace {

void note_interrupted_call(const ucontext_t& context) {
  if (call_result(context) == -EINTR) g_process.has_interrupted_calls.store(true, std::memory_order_relaxed);
}

void pass_on(int signal, siginfo_t* info, ucontext_t* context) {
  const SignalHandler handler = g_displaced_actions[signal].handler.load();
  if (handler == nullptr) return take_default_action(signal);
  if (!is_function(handler)) return;
  note_interrupted_call(*context);
  // The signal stays open: libc's handler does not return, and the thread's cleanup is to be sampled.
  change_mask(SIG_SETMASK, mask_of(context->uc_sigmask) | g_displaced_sample_mask.load());
  const uint64_t interrupted_at = program_counter(*context);
  handler(signal, info, context);
  // musl's does return, with the signal blocked, and sends the thread on to its cleanup.
  if (program_counter(*context) != interrupted_at) context->uc_sigmask.__val[0] &= ~sample_bit();
}

// Where the kernel would have put the signal frame but for our alternate stack, or 0 to leave it.
uint64_t proper_stack_top(const ucontext_t& context) {
  const ThreadState* thread = thread_of_signal_stack(context);
  const uint64_t sp = stack_pointer(context);
  if (thread == nullptr || !thread->signal_stack.contains(address_of(&context)) ||
      thread->signal_stack.contains(sp)) {
    return 0;
  }
  const uint64_t low = address_of(thread->program_signal_stack.ss_sp);
  const AddressRange stack = {low, low + thread->program_signal_stack.ss_size};
  if (stack.contains(sp)) return sp - kRedZoneBytes;
  if (stack.size() != 0) return stack.size() > signal_frame_bytes(context) ? stack.high : 0;
  // Go asks the kernel directly and adopts our stack, in place of one of its own. A goroutine's has no room.
  const bool in_goroutine =
      g_process.has_go.load(std::memory_order_relaxed) && !thread->stack.extent.contains(sp);
  return in_goroutine ? 0 : sp - kRedZoneBytes;
}

// The return from a handler installs the stack that its context names, and a scheduler of fibers may let it
// return on another thread. The kernel ignores a stack whose flags make no sense.
void keep_signal_stack_on_this_thread(ucontext_t& context) {
  constexpr int kNoSuchFlag = 4;
  if (thread_of_signal_stack(context) != nullptr) context.uc_stack.ss_flags = kNoSuchFlag;
}

bool is_signal_queue_full() {
  sigevent never = {.sigev_signo = sample_signal(), .sigev_notify = SIGEV_SIGNAL};
  int timer = 0;
  const long result = sys(SYS_timer_create, CLOCK_MONOTONIC, &never, &timer);
  if (result == 0) sys(SYS_timer_delete, timer);
  return result == -EAGAIN;
}

// The task clock fires only in user code, and its SIGIO comes at once unless it is blocked.
bool interrupts_user_code(const ucontext_t& context) {
  const CallSite site = call_site(context);
  return site == CallSite::none ||
         (site == CallSite::after && call_result(context) != -EINTR && !may_have_unmasked(context));
}

// Whether some descriptor has an owner, to whom it would send SIGIO.
bool uses_signal_driven_io() {
  constexpr int kMostDescriptors = 16'384;
  static std::atomic<int> last_found;
  const int first = last_found.load(std::memory_order_relaxed);
  for (int i = 0; i < kMostDescriptors; ++i) {
    const int fd = (first + i) % kMostDescriptors;
    f_owner_ex owner{};
    if (sys(SYS_fcntl, fd, F_GETOWN_EX, &owner) == 0 && owner.pid != 0) {
      last_found.store(fd, std::memory_order_relaxed);
      return true;
    }
  }
  return false;
}

// The user's queue of signals is full. The timer's signal has a place reserved in it, so the thread keeps to
// that.
bool absorb_overflow(const siginfo_t& info, const ucontext_t& context) {
  ThreadState* thread = info.si_code == SI_KERNEL ? find_thread(context) : nullptr;
  if (thread == nullptr) return false;
  if (thread->slot->task_clock.load(std::memory_order_relaxed) != 0) thread->sampling.had_task_clock = true;
  if (!thread->sampling.had_task_clock || uses_signal_driven_io()) return false;
  if (!interrupts_user_code(context) && !is_signal_queue_full()) return false;
  thread->sampling.timer_only = true;
  thread->slot->suspended.store(1);
  follow_collector(*thread);  // the signal that was lost may have been meant to start the timer
  return true;
}

}  // namespace

constinit DisplacedAction g_displaced_actions[NSIG]{};
constinit std::atomic<SignalMask> g_displaced_sample_mask;

PROF_SIGNAL_ENTRY void on_sample_signal(int signal, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  const bool from_task_clock = info->si_code == POLL_IN;
  const bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &g_process;
  if (!from_task_clock && !from_timer) return pass_on(signal, info, &interrupted);
  ThreadState* thread = find_thread(interrupted);
  if (thread == nullptr) return;
  if (from_task_clock) thread->sampling.had_task_clock = true;
  if (call_result(interrupted) == -EINTR)
    thread->sampled_interrupted_call.store(true, std::memory_order_relaxed);
  Interruption interruption(thread->sampling, interrupted, from_task_clock);
  if (interruption.rewound_call()) undo_restart(interrupted);
  take_sample(*thread, interrupted, interruption);
  if (from_timer && call_result(interrupted) == -EINTR && !interruption.rewound_call())
    undo_interruption(interrupted);
}

PROF_SIGNAL_ENTRY void on_program_signal(int signal, siginfo_t* info, void* context) {
  const HandlerEntry entry = {info, context, __builtin_return_address(0), PROF_ENTRY_STACK_POINTER()};
  // A sanitizer or a chain of handlers may call this as a plain function.
  ucontext_t* interrupted = delivered_context(entry);
  const bool from_kernel = interrupted != nullptr;
  if (signal == SIGIO && from_kernel && absorb_overflow(*info, *interrupted)) return;
  const SignalHandler handler = g_displaced_actions[signal].handler.load();
  if (!is_function(handler)) return take_default_action(signal);
  if (!from_kernel) return handler(signal, info, context);
  note_interrupted_call(*interrupted);
  const uint64_t top = proper_stack_top(*interrupted);
  keep_signal_stack_on_this_thread(*interrupted);
  enter_handler(handler, signal, entry, interrupted, top);
}

}  // namespace prof
