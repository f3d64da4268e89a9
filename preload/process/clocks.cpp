#include "preload/process/clocks.h"

#include "preload/handler/sample.h"
#include "preload/handler/signal_state.h"
#include "preload/process/log.h"

namespace prof {
namespace {

using shared::Gap;

timespec to_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / 1'000'000'000), static_cast<long>(ns % 1'000'000'000)};
}

// A thread that is shorter than the interval must have a fair chance of a sample.
uint64_t random_phase_ns(const ThreadState& thread) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t mixed = (static_cast<uint64_t>(thread.slot->start_ns) + thread.slot->tid) * kGoldenRatio;
  return 1 + (mixed >> 16) % g_process.session.timer_interval_ns;
}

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
  if (thread.sampling.timer >= 0) sys(SYS_timer_delete, thread.sampling.timer);
  thread.sampling.timer = -1;
}

void suspend_clocks(ThreadState& thread) {
  if (!has_timer(thread)) return;
  const itimerspec off = {};
  thread.slot->suspended.store(1);
  sys(SYS_timer_settime, thread.sampling.timer, 0, &off, nullptr);
}

void resume_clocks(ThreadState& thread) {
  if (!has_timer(thread) || stopped_by(thread) != Gap::none) return;
  const itimerspec setting = {to_timespec(g_process.session.timer_interval_ns),
                              to_timespec(random_phase_ns(thread))};
  thread.slot->suspended.store(thread.sampling.timer_only ? 1 : 0);
  sys(SYS_timer_settime, thread.sampling.timer, 0, &setting, nullptr);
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
  if (!has_timer(thread)) return;
  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (cpu_ns - thread.sampling.previous_cpu_ns > timer_step_ns() &&
      (change_mask(SIG_BLOCK, 0) & sample_bit()) != 0)
    note_gap(thread, Gap::signal_blocked, cpu_ns);
}

}  // namespace prof
