#include "preload/handler/sample.h"

#include <sys/prctl.h>

#include "preload/handler/label_copy.h"
#include "preload/handler/machine.h"
#include "preload/handler/stack_copy.h"

namespace prof {
namespace {

using shared::SampleRecord;
using shared::StackBlock;

constexpr uint64_t kFixedBytes = sizeof(SampleRecord) + sizeof(shared::Label) * 2 * shared::kMaxLabels;
constexpr uint32_t kSamplesPerNameRefresh = 256;

// The calling thread's tick counts, in the kernel's encoding of CPU clocks.
constexpr clockid_t kAllTicksClock = -4;
constexpr clockid_t kUserTicksClock = -3;

// The timer's signal is delivered on the way back from whatever the tick interrupted.
bool tick_fell_in_kernel(ThreadState& thread, const ucontext_t& context) {
  if (returns_from_system_call(context)) return true;
  if (!may_return_from_fault(context)) return false;
  const int64_t all_ns = read_clock_ns(kAllTicksClock);
  const int64_t kernel_ns = all_ns - read_clock_ns(kUserTicksClock);
  const bool advanced = kernel_ns > thread.kernel_ticks_ns;
  thread.kernel_ticks_ns = kernel_ns;
  return advanced;
}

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
  record.image_start = sp == stack.readable.high ? sp : first_block(sp);
  const uint64_t used = next - space.data;
  if (!copy_changed_blocks(stack, record.image_start, reinterpret_cast<StackBlock*>(next),
                           (space.size - used) / sizeof(StackBlock), record)) {
    record.flags |= shared::kBlocksOnly;
  }
  return used + record.block_count * sizeof(StackBlock);
}

bool write_sample(ThreadState& thread, const ucontext_t& context, uint32_t flags, int64_t cpu_ns) {
  const uint64_t sp = stack_pointer(context);
  const bool own = is_on_own_stack(thread.stack, sp);
  const uint64_t foreign_bytes = own ? 0 : foreign_limit(thread, sp);
  const uint64_t blocks =
      (thread.stack.readable.high - first_block(own ? sp : thread.stack.deepest)) / shared::kBlockBytes;
  const auto space = thread.samples.reserve(kFixedBytes + foreign_bytes + blocks * sizeof(StackBlock));
  if (space.size < kFixedBytes + foreign_bytes) return false;

  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  record = {.time_ns = now_ns(),
            .cpu_ns = cpu_ns,
            .previous_cpu_ns = thread.previous_cpu_ns,
            .image_start = thread.stack.readable.high,
            .flags = flags};
  uint64_t size = sizeof record;
  if ((flags & shared::kPaused) == 0) {
    copy_registers(context, record.registers);
    size = fill_stack(thread, sp, foreign_bytes, space);
    if (size == 0) return false;
  }
  const bool whole = (record.flags & shared::kBlocksOnly) == 0;
  thread.samples.commit(static_cast<uint32_t>(shared::RecordType::sample), size);
  return whole;
}

}  // namespace

void refresh_thread_name(shared::ThreadSlot& slot) { sys(SYS_prctl, PR_GET_NAME, +slot.name); }

void take_sample(ThreadState& thread, const ucontext_t& context, bool from_task_clock) {
  shared::ThreadSlot& slot = *thread.slot;
  if (g_process.timer_only.load(std::memory_order_relaxed))
    slot.suspended.store(1, std::memory_order_relaxed);
  uint32_t flags = shared::kFromTaskClock;
  if (!from_task_clock) {
    flags = tick_fell_in_kernel(thread, context) ? shared::kInKernel : 0U;
    if (flags == 0 && slot.task_clock.load(std::memory_order_relaxed) != 0) return;
  }
  if (g_process.paused.load(std::memory_order_relaxed) != 0) flags |= shared::kPaused;
  if (thread.sample_count++ % kSamplesPerNameRefresh == 0) refresh_thread_name(slot);

  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (!write_sample(thread, context, flags, cpu_ns)) count(slot.lost_samples);
  thread.previous_cpu_ns = cpu_ns;
  if (thread.stopped_cpu_ns != 0) thread.stopped_cpu_ns = cpu_ns;  // the task clock stops late
}

}  // namespace prof
