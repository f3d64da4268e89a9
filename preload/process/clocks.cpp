#include "preload/process/clocks.h"

#include "preload/handler/sample.h"
#include "preload/handler/signal_state.h"
#include "preload/handler/timer.h"
#include "preload/process/log.h"

namespace prof {
namespace {

using shared::Gap;

bool create_timer(ThreadState& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal();
  event.sigev_value.sival_ptr = &g_process;
  event._sigev_un._tid = static_cast<pid_t>(sys(SYS_gettid));
  return sys(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread.sampling.timer) == 0;
}

bool has_timer(const ThreadState& thread) { return thread.slot != nullptr && thread.sampling.timer >= 0; }

Gap stopped_by(const ThreadState& thread) { return thread.slot->stopped_by.load(std::memory_order_relaxed); }

void let_timer_run(ThreadState& thread, bool may_run) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.sampling.timer_may_run = may_run;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// False if the collector is stopped or dead.
bool await_end_of_task_clock(const shared::ThreadSlot& slot) {
  constexpr timespec kStep = {0, 2'000'000};
  constexpr int kMostSteps = 150;
  for (int step = 0; step < kMostSteps; ++step) {
    if (slot.task_clock.load() == 0) return true;
    sys(SYS_nanosleep, &kStep, nullptr);
  }
  return false;
}

}  // namespace

void start_clocks(ThreadState& thread) {
  if (thread.slot == nullptr || stopped_by(thread) != Gap::none) return;
  if (thread.signal_stack.size() != 0 && create_timer(thread)) return resume_clocks(thread);
  thread.slot->stopped_by.store(Gap::no_timer, std::memory_order_relaxed);
  count(g_process.region->threads_without_timer);
  debug("no timer for this thread");
}

void delete_timer(ThreadState& thread) {
  let_timer_run(thread, false);
  if (thread.sampling.timer >= 0) sys(SYS_timer_delete, thread.sampling.timer);
  thread.sampling.timer = -1;
}

void suspend_clocks(ThreadState& thread) {
  if (!has_timer(thread)) return;
  const itimerspec off = {};
  let_timer_run(thread, false);
  thread.slot->suspended.store(1);
  sys(SYS_timer_settime, thread.sampling.timer, 0, &off, nullptr);
}

void resume_clocks(ThreadState& thread) {
  if (!has_timer(thread) || stopped_by(thread) != Gap::none) return;
  let_timer_run(thread, false);
  thread.slot->suspended.store(thread.sampling.timer_only ? 1 : 0);
  set_timer(thread);
  let_timer_run(thread, true);
}

void stop_clocks(ThreadState& thread, Gap cause) {
  if (!has_timer(thread)) return;
  thread.sampling.timer_only = true;
  suspend_clocks(thread);
  // Blocking is second best, since the program's next change of mask may undo it.
  if (!await_end_of_task_clock(*thread.slot)) change_mask(SIG_BLOCK, sample_bit());
  if (stopped_by(thread) == Gap::none) thread.slot->stopped_by.store(cause, std::memory_order_relaxed);
}

void restart_timer(ThreadState& thread, Gap cause) {
  if (!has_timer(thread) || stopped_by(thread) != cause) return;
  note_gap(thread, cause, read_clock_ns(CLOCK_THREAD_CPUTIME_ID));
  thread.slot->stopped_by.store(Gap::none, std::memory_order_relaxed);
  resume_clocks(thread);
}

void account_for_blocked_end(ThreadState& thread) {
  if (!has_timer(thread) || thread.sampling.was_idle) return;
  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (cpu_ns - thread.sampling.previous_cpu_ns > timer_step_ns() &&
      (change_mask(SIG_BLOCK, 0) & sample_bit()) != 0)
    note_gap(thread, Gap::signal_blocked, cpu_ns);
}

}  // namespace prof
