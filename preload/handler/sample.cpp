#include "preload/handler/sample.h"

#include <sys/prctl.h>

#include "preload/handler/label_copy.h"
#include "preload/handler/machine.h"
#include "preload/handler/stack_copy.h"
#include "preload/handler/stack_outline.h"

namespace prof {
namespace {

using shared::Gap;
using shared::SampleRecord;
using shared::StackBlock;

constexpr uint64_t kFixedBytes = sizeof(SampleRecord) + sizeof(shared::Label) * 2 * shared::kMaxLabels;
constexpr uint32_t kSamplesPerNameRefresh = 256;
// A copy that takes longer is not charged to the program. A shorter one is lost in the cost of the signal.
constexpr int64_t kNoticeableCopyNs = 40'000;
// For a thread that may not read the clock.
constexpr int64_t kBytesCopiedPerNs = 6;

uint64_t foreign_limit(const ThreadState& thread, uint64_t sp) {
  const uint64_t program_stack = address_of(thread.program_signal_stack.ss_sp);
  const AddressRange known[] = {thread.signal_stack,
                                {program_stack, program_stack + thread.program_signal_stack.ss_size}};
  const uint64_t asked = thread.slot->foreign_bytes.load(std::memory_order_relaxed);
  uint64_t limit = asked == 0 ? shared::kDefaultForeignBytes : asked;
  for (const AddressRange& range : known) {
    if (range.contains(sp)) limit = range.high - sp + kRedZoneBytes + sizeof(uint64_t);
  }
  const uint64_t most = g_process.geometry.sample_ring_bytes / 4;
  return limit < most ? limit : most;
}

uint64_t first_block(uint64_t sp) { return round_down(sp - kRedZoneBytes, shared::kBlockBytes); }

// The most that a sample will read.
struct CopyPlan {
  uint64_t foreign_bytes;  // 0 on the thread's own stack
  uint64_t own_bytes;

  CopyPlan(ThreadState& thread, uint64_t sp)
      : foreign_bytes(is_on_own_stack(thread.stack, sp) ? 0 : foreign_limit(thread, sp)),
        own_bytes(thread.stack.extent.high - first_block(foreign_bytes == 0 ? sp : thread.stack.deepest)) {}

  // Up to 16 KB, up to 64 KB and so on, and one class for other stacks.
  uint32_t cost_class(bool in_kernel) const {
    constexpr uint32_t kForeign = shared::kCostClasses / 2 - 1;
    uint32_t size = 0;
    while (size + 1 < kForeign && own_bytes > (uint64_t{16} << 10 << 2 * size)) ++size;
    return 2 * (foreign_bytes != 0 ? kForeign : size) + (in_kernel ? 1 : 0);
  }
};

// Gives the record's size, or 0 if there is nothing to send.
uint64_t fill_stack(ThreadState& thread, uint64_t sp, uint64_t foreign_bytes,
                    shared::RingWriter::Space space) {
  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  auto* labels = reinterpret_cast<shared::Label*>(&record + 1);
  if (!copy_labels(g_process.labels, labels, record.label_count) ||
      !copy_labels(thread.labels, labels, record.label_count)) {
    return 0;
  }
  char* next = reinterpret_cast<char*>(labels + record.label_count);
  StackMirror& stack = thread.stack;
  if (foreign_bytes != 0) {
    if (is_too_deep(stack, sp)) record.flags |= shared::kTooDeep;
    copy_foreign_stack(sp, foreign_bytes, next, record);
    sp = find_way_back(stack, record, next);
    next += record.foreign_bytes;
  }
  record.image_start = sp == stack.extent.high ? sp : first_block(sp);
  const Access access = choose_access(record.image_start, stack.extent.high, stack.scratch);
  if (foreign_bytes == 0) check_outline(thread, access, record.image_start, record);
  const uint64_t used = next - space.data;
  if (!copy_changed_blocks(stack, access, reinterpret_cast<StackBlock*>(next),
                           (space.size - used) / sizeof(StackBlock), record)) {
    record.flags |= shared::kBlocksOnly;
  }
  return used + record.block_count * sizeof(StackBlock);
}

struct SampleKind {
  uint32_t flags;
  uint32_t cost_class;

  bool has_stack() const { return (flags & (shared::kPaused | shared::kThinned)) == 0; }
};

bool write_sample(ThreadState& thread, const ucontext_t& context, const CopyPlan& plan, SampleKind kind,
                  int64_t cpu_ns) {
  const uint64_t least = kind.has_stack() ? kFixedBytes + plan.foreign_bytes : sizeof(SampleRecord);
  const uint64_t blocks = kind.has_stack() ? plan.own_bytes / shared::kBlockBytes : 0;
  const auto space = thread.samples.reserve(least + blocks * sizeof(StackBlock));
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
    size = fill_stack(thread, stack_pointer(context), plan.foreign_bytes, space);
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
  budget.spend(cpu_ns - began_cpu_ns);
  if (cpu_ns - began_cpu_ns > kNoticeableCopyNs) note_gap(thread, Gap::copying, cpu_ns);
}

}  // namespace

void refresh_thread_name(shared::ThreadSlot& slot) { sys(SYS_prctl, PR_GET_NAME, +slot.name); }

void note_gap(ThreadState& thread, Gap cause, int64_t cpu_ns) {
  const int64_t gap_ns = cpu_ns - thread.sampling.previous_cpu_ns;
  account_until(thread, cpu_ns);
  if (gap_ns > 0)
    thread.slot->gap_ns[static_cast<uint32_t>(cause)].fetch_add(gap_ns, std::memory_order_relaxed);
}

void take_sample(ThreadState& thread, const ucontext_t& context, Interruption& interruption) {
  shared::ThreadSlot& slot = *thread.slot;
  const bool from_task_clock = interruption.from_task_clock();
  // The task clock samples user code more finely than the timer would.
  const bool redundant =
      !from_task_clock && !interruption.in_kernel() && slot.task_clock.load(std::memory_order_relaxed) != 0;
  if (redundant && interruption.is_prompt()) return;

  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const auto period_ns = static_cast<int64_t>(g_process.session.period_ns);
  const int64_t nominal_ns = from_task_clock ? period_ns : timer_step_ns();
  const int64_t elapsed_ns = cpu_ns != 0 ? cpu_ns - thread.sampling.previous_cpu_ns : nominal_ns;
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
  if (!paused && !budget.admits(elapsed_ns)) kind.flags |= shared::kThinned;

  if (write_sample(thread, context, plan, kind, cpu_ns)) {
    account_until(thread, cpu_ns);
  } else {
    count(slot.lost_samples);
    note_gap(thread, Gap::ring_full, cpu_ns);
  }
  if (kind.has_stack()) charge_for_copy(thread, budget, plan, cpu_ns);
}

}  // namespace prof
