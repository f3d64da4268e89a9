#include "preload/handler/sample.h"

#include <sys/prctl.h>

#include "preload/handler/interpreted_frames.h"
#include "preload/handler/machine.h"
#include "preload/handler/sample_record.h"
#include "preload/handler/timer.h"
#include "preload/shared/shedding.h"

namespace prof {
namespace {

using shared::Gap;
using shared::SampleRecord;

constexpr uint32_t kSamplesPerNameRefresh = 256;
// A copy that takes longer is not charged to the program. A shorter one is lost in the cost of the signal.
constexpr int64_t kNoticeableCopyNs = 40'000;
// Like the signal's own cost, this much of a walk through interpreted frames comes with the rate that was
// asked for.
constexpr int64_t kUsualWalkNs = 12'000;
constexpr uint64_t kRingPartsForShedding = 64;
// For a thread that may not read the clock.
constexpr int64_t kBytesCopiedPerNs = 6;

bool write_sample(ThreadState& thread, const ucontext_t& context, const CopyPlan& plan, SampleKind kind,
                  int64_t cpu_ns) {
  const auto space = begin_record(thread, plan, kind, now_ns());
  if (space.size == 0) return false;
  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  record.cpu_ns = cpu_ns;
  record.previous_cpu_ns = thread.sampling.previous_cpu_ns;
  uint64_t size = sizeof record;
  if (kind.has_stack()) {
    copy_registers(context, record.registers);
    size = fill_stack(thread, stack_pointer(context), plan, space);
    if (size == 0) return false;
  }
  const bool whole = (record.flags & shared::kBlocksOnly) == 0;
  thread.samples.commit(static_cast<uint32_t>(shared::RecordType::sample), size);
  return whole;
}

void account_until(ThreadState& thread, int64_t cpu_ns) {
  if (cpu_ns == 0) return;  // the clock may be read again later, as once a filter is in place
  thread.sampling.previous_cpu_ns = cpu_ns;
  thread.slot->accounted_cpu_ns.store(cpu_ns, std::memory_order_relaxed);
}

bool waited_for_heap_sample(const ThreadState& thread, const ucontext_t& context) {
  return follows_own_call(program_counter(context)) &&
         call_argument(context, 1) == to_word(&thread.mask_before_heap_sample);
}

void charge_for_copy(ThreadState& thread, CopyBudget& budget, const CopyPlan& plan, int64_t began_cpu_ns) {
  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (cpu_ns == 0) return budget.spend(static_cast<int64_t>(plan.own_bytes) / kBytesCopiedPerNs);
  const int64_t charged_ns = cpu_ns - began_cpu_ns - (has_interpreters() ? kUsualWalkNs : 0);
  budget.spend(charged_ns > 0 ? charged_ns : 0);
  if (charged_ns > kNoticeableCopyNs) note_gap(thread, Gap::copying, cpu_ns);
}

}  // namespace

void refresh_thread_name(shared::ThreadSlot& slot) { sys(SYS_prctl, PR_GET_NAME, +slot.name); }

void note_gap(ThreadState& thread, Gap cause, int64_t cpu_ns) {
  // When an idle recording wakes, the collector moves the slot's figure on.
  const int64_t woken_ns = thread.slot->accounted_cpu_ns.load(std::memory_order_relaxed);
  const int64_t previous_ns = thread.sampling.previous_cpu_ns;
  const int64_t gap_ns = cpu_ns - (woken_ns > previous_ns ? woken_ns : previous_ns);
  account_until(thread, cpu_ns);
  if (gap_ns > 0)
    thread.slot->gap_ns[static_cast<uint32_t>(cause)].fetch_add(gap_ns, std::memory_order_relaxed);
}

void take_sample(ThreadState& thread, const ucontext_t& context, Interruption& interruption) {
  shared::ThreadSlot& slot = *thread.slot;
  if (!follow_collector(thread)) return;
  // A long time since the last sample then tells of no blocked signal. The collector takes off what was idle.
  const bool wakes = thread.sampling.was_idle || thread.sampling.timer_setting == TimerSetting::standby;
  thread.sampling.was_idle = false;
  if (wakes) thread.sampling.ticks = read_tick_counts();

  const bool from_task_clock = interruption.from_task_clock();
  // The task clock samples user code more finely than the timer would.
  const bool redundant = !wakes && !from_task_clock && !interruption.in_kernel() &&
                         slot.task_clock.load(std::memory_order_relaxed) != 0;
  if (redundant && interruption.is_prompt()) return;

  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const auto period_ns = static_cast<int64_t>(g_process.session.period_ns);
  const int64_t nominal_ns = from_task_clock ? period_ns : timer_step_ns();
  const int64_t elapsed_ns = cpu_ns != 0 && !wakes ? cpu_ns - thread.sampling.previous_cpu_ns : nominal_ns;
  const bool paused = g_process.paused.load(std::memory_order_relaxed) != 0;
  if (!paused && waited_for_heap_sample(thread, context)) {
    if (!redundant) note_gap(thread, Gap::copying, cpu_ns);
    return;
  }
  // Signals queue up behind a mask, and then all come at once.
  bool& blocked = thread.sampling.was_blocked;
  blocked = !paused && (interruption.was_blocked(elapsed_ns) || (blocked && elapsed_ns < period_ns / 4));
  if (blocked) return note_gap(thread, Gap::signal_blocked, cpu_ns);
  if (redundant) return;
  if (thread.sampling.sample_count++ % kSamplesPerNameRefresh == 0) refresh_thread_name(slot);

  const CopyPlan plan(thread, stack_pointer(context));
  SampleKind kind = {0, plan.cost_class(interruption.in_kernel())};
  CopyBudget& budget = thread.sampling.budgets[kind.cost_class];
  if (from_task_clock) kind.flags |= shared::kFromTaskClock;
  if (interruption.in_kernel()) kind.flags |= shared::kInKernel;
  if (paused) kind.flags |= shared::kPaused;
  // Foreign stacks are sent whole each time, and would otherwise fill the ring before the collector comes.
  const bool is_crowded = !plan.on_own_stack && thread.samples.used_parts(4) >= 2;
  if (!paused && (!budget.admits(elapsed_ns) || is_crowded)) kind.flags |= shared::kThinned;
  const uint32_t shedding = g_process.region->shedding.load(std::memory_order_relaxed);
  // A quiet thread is no burden, and may have no other sample soon to take the weight.
  if (kind.has_stack() && shared::is_shed(shedding, thread.sampling.sample_count, cpu_ns) &&
      thread.samples.used_parts(kRingPartsForShedding) != 0)
    kind.flags |= shared::kThinned | shared::kShed;

  if (write_sample(thread, context, plan, kind, cpu_ns)) {
    account_until(thread, cpu_ns);
  } else {
    count(slot.lost_samples);
    note_gap(thread, Gap::ring_full, cpu_ns);
  }
  if (kind.has_stack()) charge_for_copy(thread, budget, plan, cpu_ns);
}

}  // namespace prof
