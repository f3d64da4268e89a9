#include "preload/handler/timer.h"

#include "preload/handler/system_call.h"

namespace prof {
namespace {

timespec to_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / 1'000'000'000), static_cast<long>(ns % 1'000'000'000)};
}

// A thread that is shorter than the interval must have a fair chance of a sample.
uint64_t random_phase_ns(const ThreadState& thread) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t mixed = (static_cast<uint64_t>(thread.slot->start_ns) + thread.slot->tid) * kGoldenRatio;
  return 1 + (mixed >> 16) % g_process.session.timer_interval_ns;
}

}  // namespace

bool create_timer(ThreadState& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = shared::kSampleSignal;
  event.sigev_value.sival_ptr = &g_process;
  event._sigev_un._tid = thread.slot->tid;
  return sys(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread.timer) == 0;
}

void delete_timer(ThreadState& thread) {
  if (thread.timer >= 0) sys(SYS_timer_delete, thread.timer);
  thread.timer = -1;
}

void start_sampling(ThreadState& thread) {
  if (thread.slot == nullptr || thread.timer < 0) return;
  const itimerspec setting = {to_timespec(g_process.session.timer_interval_ns),
                              to_timespec(random_phase_ns(thread))};
  // The time since the clocks stopped belongs to no sample.
  if (thread.stopped_cpu_ns != 0)
    thread.previous_cpu_ns += read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - thread.stopped_cpu_ns;
  thread.stopped_cpu_ns = 0;
  thread.slot->suspended.store(g_process.timer_only.load(std::memory_order_relaxed) ? 1 : 0,
                               std::memory_order_relaxed);
  sys(SYS_timer_settime, thread.timer, 0, &setting, nullptr);
}

void stop_sampling(ThreadState& thread) {
  if (thread.slot == nullptr || thread.timer < 0) return;
  const itimerspec off = {};
  if (thread.stopped_cpu_ns == 0) thread.stopped_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  thread.slot->suspended.store(1, std::memory_order_relaxed);
  sys(SYS_timer_settime, thread.timer, 0, &off, nullptr);
}

bool is_timer_signal(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_value.sival_ptr == &g_process;
}

}  // namespace prof
