#include "preload/handler/sample.h"

#include <sys/prctl.h>

#include "preload/handler/foreign_stacks.h"
#include "preload/handler/interpreted_frames.h"
#include "preload/handler/label_copy.h"
#include "preload/handler/machine.h"
#include "preload/handler/stack_copy.h"
#include "preload/handler/stack_outline.h"
#include "preload/handler/timer.h"
#include "preload/shared/shedding.h"

namespace prof {
namespace {

using shared::Gap;
using shared::SampleRecord;
using shared::StackBlock;

constexpr uint64_t kFixedBytes = sizeof(SampleRecord) + sizeof(shared::Label) * 2 * shared::kMaxLabels;
constexpr uint32_t kSamplesPerNameRefresh = 256;
// A copy that takes longer is not charged to the program. A shorter one is lost in the cost of the signal.
constexpr int64_t kNoticeableCopyNs = 40'000;
// Like the signal's own cost, this much of a walk through interpreted frames comes with the rate that was
// asked for.
constexpr int64_t kUsualWalkNs = 12'000;
constexpr uint64_t kRingPartsForShedding = 64;
// For a thread that may not read the clock.
constexpr int64_t kBytesCopiedPerNs = 6;

uint64_t first_block(uint64_t sp) { return round_down(sp - kRedZoneBytes, shared::kBlockBytes); }

// What a sample will read, at most.
struct CopyPlan {
  bool on_own_stack;
  bool follows_links;  // from foreign stacks
  bool follows_own_links;
  ForeignExtent first;  // of the stack that holds the stack pointer, if that is a foreign one
  ForeignExtent linked;
  uint64_t own_bytes;

  CopyPlan(ThreadState& thread, uint64_t sp)
      : on_own_stack(is_on_own_stack(thread.stack, sp)),
        own_bytes(thread.stack.extent.high - first_block(on_own_stack ? sp : thread.stack.deepest)) {
    const uint32_t flags = thread.slot->link_flags.load(std::memory_order_relaxed);
    const uint32_t asked = thread.slot->foreign_bytes.load(std::memory_order_relaxed);
    // Go's stacks lie side by side, and each has a root. It runs C and its own runtime on the thread's stack.
    const bool has_go = g_process.has_go.load(std::memory_order_relaxed);
    const bool has_own_links = has_go || (flags & shared::kLinksFromOwnStack) != 0;
    follows_own_links = on_own_stack && has_own_links;
    follows_links = !on_own_stack && ((flags & shared::kLinksFromForeignStack) != 0 ||
                                      (!has_go && (flags & shared::kNoLinksSoFar) == 0));
    first = linked = {asked == 0 ? shared::kDefaultForeignBytes : asked, follows_links};

    const uint64_t program_stack = address_of(thread.program_signal_stack.ss_sp);
    const AddressRange signal_stacks[] = {
        thread.signal_stack, {program_stack, program_stack + thread.program_signal_stack.ss_size}};
    for (const AddressRange& range : signal_stacks) {
      if (on_own_stack || !range.contains(sp)) continue;
      first = {range.high - sp + kRedZoneBytes + sizeof(uint64_t)};
      follows_links = true;
      follows_own_links = has_own_links;
    }
  }

  static uint64_t most_foreign_bytes() { return g_process.geometry.sample_ring_bytes / 4; }
  uint64_t least_foreign_bytes() const {
    return on_own_stack ? 0 : first.bytes < most_foreign_bytes() ? first.bytes : most_foreign_bytes();
  }

  // Up to 16 KB, up to 64 KB and so on, and one class for other stacks.
  uint32_t cost_class(bool in_kernel) const {
    constexpr uint32_t kForeign = shared::kCostClasses / 2 - 1;
    uint32_t size = 0;
    while (size + 1 < kForeign && own_bytes > (uint64_t{16} << 10 << 2 * size)) ++size;
    return 2 * (on_own_stack ? size : kForeign) + (in_kernel ? 1 : 0);
  }
};

// Gives the record's size, or 0 if there is nothing to send.
uint64_t fill_stack(ThreadState& thread, uint64_t sp, const CopyPlan& plan, shared::RingWriter::Space space) {
  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  auto* labels = reinterpret_cast<shared::Label*>(&record + 1);
  if (!copy_labels(g_process.labels, labels, record.label_count) ||
      !copy_labels(thread.data.labels, labels, record.label_count)) {
    return 0;
  }
  char* next = reinterpret_cast<char*>(labels + record.label_count);
  StackMirror& stack = thread.stack;
  const auto room = [&] { return static_cast<uint64_t>(space.data + space.size - next); };
  const auto foreign_stacks = [&] {
    const uint64_t most = CopyPlan::most_foreign_bytes();
    return ForeignStacks(stack, record, {next, room() < most ? room() : most});
  };
  if (!plan.on_own_stack) {
    if (is_too_deep(stack, sp)) record.flags |= shared::kTooDeep;
    ForeignStacks foreign = foreign_stacks();
    foreign.copy_from(sp, plan.first);
    if (plan.follows_links) foreign.follow_links(plan.linked);
    sp = foreign.way_back();
    next += record.foreign_bytes = foreign.size();
  }
  record.image_start = sp == stack.extent.high ? sp : first_block(sp);
  const Access access = choose_access(record.image_start, stack.extent.high, stack.scratch);
  if (plan.on_own_stack) check_outline(thread, access, record.image_start, record);
  if (!copy_changed_blocks(stack, access, reinterpret_cast<StackBlock*>(next), room() / sizeof(StackBlock),
                           record)) {
    record.flags |= shared::kBlocksOnly;
  }
  next += record.block_count * sizeof(StackBlock);
  if (plan.follows_own_links) {
    ForeignStacks foreign = foreign_stacks();
    foreign.follow_links_from_own_stack({plan.linked.bytes});
    next += record.linked_bytes = foreign.size();
  }
  if (has_interpreters() && (record.flags & shared::kBlocksOnly) == 0)
    next += record.interpreted_bytes = write_interpreted_frames(thread, {next, room()});
  return next - space.data;
}

struct SampleKind {
  uint32_t flags;
  uint32_t cost_class;

  bool has_stack() const { return (flags & (shared::kPaused | shared::kThinned)) == 0; }
};

bool write_sample(ThreadState& thread, const ucontext_t& context, const CopyPlan& plan, SampleKind kind,
                  int64_t cpu_ns) {
  const uint64_t least = kind.has_stack() ? kFixedBytes + plan.least_foreign_bytes() : sizeof(SampleRecord);
  const uint64_t blocks = kind.has_stack() ? plan.own_bytes / shared::kBlockBytes : 0;
  const bool has_more = plan.follows_links || plan.follows_own_links || has_interpreters();
  const uint64_t more = kind.has_stack() && has_more ? CopyPlan::most_foreign_bytes() : 0;
  const auto space = thread.samples.reserve(least + more + blocks * sizeof(StackBlock));
  if (space.size < least) return false;

  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  record = {.time_ns = now_ns(),
            .cpu_ns = cpu_ns,
            .previous_cpu_ns = thread.sampling.previous_cpu_ns,
            .image_start = thread.stack.extent.high,
            .outline_from = thread.stack.extent.high,
            .flags = kind.flags,
            .cost_class = kind.cost_class};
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
