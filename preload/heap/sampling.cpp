#include "preload/heap/sampling.h"

#include "preload/handler/sample_record.h"
#include "preload/handler/signal_state.h"
#include "preload/heap/allocator.h"
#include "preload/heap/live_blocks.h"
#include "preload/heap/redirection.h"
#include "preload/process/events.h"
#include "preload/process/lifetime.h"
#include "preload/process/log.h"

namespace prof::heap {
namespace {

using shared::HeapLoss;
using shared::HeapObstacle;

// Its release store publishes the table and the queue to the wrappers' acquire loads.
std::atomic<bool> g_is_sampling;
std::atomic<uint64_t> g_seed;

uint32_t asked_interval() { return static_cast<uint32_t>(g_process.session.heap_interval); }
bool has_budget() { return (g_process.session.flags & shared::kHeapBudget) != 0; }

void reseed() {
  g_seed.fetch_add(static_cast<uint64_t>(now_ns()) << 22 ^ g_process.pid, std::memory_order_relaxed);
  t_heap = {};
}

// Null also for one whose system calls the program would dispatch to itself.
ThreadState* sampled_thread() {
  ThreadState* thread = t_thread;
  if (thread == nullptr || thread->slot == nullptr) return nullptr;
  const shared::Gap stopped_by = thread->slot->stopped_by.load(std::memory_order_relaxed);
  return stopped_by == shared::Gap::none || stopped_by == shared::Gap::no_timer ? thread : nullptr;
}

// The rest of the ring is for CPU samples.
constexpr uint64_t kRingParts = 1024;
constexpr uint64_t kRingPartsForHeap = kRingParts / 8 * 7;

uint32_t present_interval() {
  constexpr uint32_t kChecksPerClockReading = 16;
  const uint32_t asked = asked_interval();
  const ThreadState* thread = sampled_thread();
  if (thread == nullptr) return asked;
  // Without samples, nothing else would bring the interval down again.
  if (t_heap.budget.interval(asked) != asked && ++t_heap.budget_checks % kChecksPerClockReading == 0) {
    const int64_t time_ns = now_ns();
    t_heap.budget.spend(time_ns, time_ns);
  }
  const shared::FreeQueue& frees = g_process.frees;
  return static_cast<uint32_t>(std::max(
      {t_heap.budget.interval(asked), interval_for_room(asked, frees.unretired_blocks(), frees.most_blocks()),
       interval_for_room(asked, thread->samples.used_parts(kRingParts), kRingPartsForHeap)}));
}

void count_loss(HeapLoss cause, const shared::HeapBlock& block) {
  shared::FreeQueueHeader& header = *g_process.frees.header;
  header.lost_samples[static_cast<uint32_t>(cause)].fetch_add(1, std::memory_order_relaxed);
  header.lost_bytes.fetch_add(std::max(block.size, block.interval), std::memory_order_relaxed);
}

void report_free(LiveBlock& entry) {
  g_process.frees.push(entry.serial, sampled_thread() != nullptr ? now_ns() : 0);
  drop_entry(entry);
}

// Gives the block's serial number, or 0 if the ring is full.
uint64_t write_sample(ThreadState& thread, const Registers& registers, shared::HeapBlock block,
                      int64_t time_ns) {
  const uint64_t sp = registers[shared::kStackPointerRegister];
  const CopyPlan plan(thread, sp);
  const auto space = begin_record(thread, plan, {shared::kHeap, 0}, time_ns);
  if (space.size == 0) return 0;
  auto& record = *reinterpret_cast<shared::SampleRecord*>(space.data);
  __builtin_memcpy(record.registers, registers, sizeof registers);
  const uint64_t size = fill_stack(thread, sp, plan, space);
  if (size == 0) return 0;
  if ((record.flags & shared::kBlocksOnly) == 0) block.serial = g_process.frees.admit();
  block.frees_before = g_process.frees.header->head.load(std::memory_order_relaxed);
  record.block = block;
  thread.samples.commit(static_cast<uint32_t>(shared::RecordType::sample), size);
  return block.serial;
}

struct Allocation {
  uint64_t address;
  shared::HeapBlock block;
};

// With signals blocked.
void sample_with_registers(void* argument, const Registers& registers) {
  auto& [address, block] = *static_cast<Allocation*>(argument);
  ThreadState* thread = sampled_thread();  // a handler may have forked since it was asked for
  if (thread == nullptr) return;
  // One that is still there was freed in a way that we do not see.
  if (LiveBlock* stale = hold_block(address)) report_free(*stale);
  const bool has_room = g_process.frees.unretired_blocks() < g_process.frees.most_blocks() &&
                        thread->samples.used_parts(kRingParts) < kRingPartsForHeap;
  LiveBlock* entry = has_room ? hold_new_entry(address) : nullptr;
  if (entry == nullptr) return count_loss(HeapLoss::no_room, block);
  const int64_t time_ns = now_ns();
  entry->serial = write_sample(*thread, registers, block, time_ns);
  if (entry->serial == 0) {
    drop_entry(*entry);
    return count_loss(HeapLoss::no_room, block);
  }
  enter_block(*entry, address);
  if (has_budget()) t_heap.budget.spend(time_ns, now_ns());
}

// A CPU sample shares the ring and the mirror, so it waits, as do the program's handlers. That also frees our
// signal stack for the work, of which the program's stack may have no room.
[[gnu::noinline]] void sample(Allocation allocation) {
  if (!has_live_blocks() || g_process.paused.load(std::memory_order_relaxed) != 0 ||
      g_process.region->sampling.load(std::memory_order_relaxed) == shared::Sampling::over)
    return;
  ThreadState* thread = sampled_thread();
  const SignalMask all = ~SignalMask{0};
  if (thread == nullptr ||
      sys(SYS_rt_sigprocmask, SIG_BLOCK, &all, &thread->mask_before_heap_sample, sizeof all) < 0)
    return count_loss(HeapLoss::unsampled_thread, allocation.block);
  const AddressRange stack = thread->signal_stack;
  prof_call_with_registers(sample_with_registers, &allocation,
                           stack.contains(address_of(&all)) ? 0 : stack.high);
  // Unchecked, since sys() refuses every call while another thread installs a filter.
  prof_system_call(SYS_rt_sigprocmask,
                   {SIG_SETMASK, to_word(&thread->mask_before_heap_sample), 0, sizeof all});
}

// An exception leaves the outer call's marks behind, so they count only just below its frame.
bool serves_outer_call(uint64_t frame, uint64_t size) {
  constexpr uint64_t kMostNestedBytes = 4096;
  return t_heap.outer_frame - frame - 1 < kMostNestedBytes && size >= t_heap.outer_size;
}

[[gnu::noinline]] Word allocate_and_sample(Word first, Word second, Word third, Function function) {
  const Shape shape = kShapes[function];
  const Request request = request_of(shape, first, second, third);
  const uint64_t frame = address_of(__builtin_frame_address(0));
  ByteSampler& sampler = t_heap.sampler;
  if (!sampler.is_seeded()) sampler.seed(g_seed.fetch_add(1, std::memory_order_relaxed));
  const bool is_inner = serves_outer_call(frame, request.size);
  const uint32_t interval = is_inner ? 0 : sampler.choose(request.size, asked_interval(), present_interval);
  // Before the call, after which another thread may be given the address.
  LiveBlock* old = hold_block(request.old_block);

  const uint64_t countdown = sampler.countdown;
  if (!is_inner) {
    t_heap.outer_frame = frame;
    t_heap.outer_size = request.size;
  }
  const Word result = next_of(function)(first, second, third);
  if (!is_inner) t_heap.outer_frame = 0;
  sampler.countdown = countdown;

  uint64_t address = result;
  if (shape == Shape::stores) address = static_cast<int>(result) == 0 ? *to_pointer<uint64_t>(first) : 0;
  if (old != nullptr) {
    const bool is_freed = address != 0 || frees_without_result(shape, second, third);
    is_freed ? report_free(*old) : enter_block(*old, request.old_block);
  }
  if (interval != 0 && address != 0) sample({address, {.size = request.size, .interval = interval}});
  return result;
}

[[gnu::noinline]] void prepare() {
  if (find_allocator().obstacle != HeapObstacle::sanitizer) start_without_handlers();
}

}  // namespace

constinit __thread ThreadHeap t_heap;

bool is_sampling() { return g_is_sampling.load(std::memory_order_acquire); }

void start_sampling(std::span<const Call, kFunctionCount> wrappers) {
  const Allocator& allocator = find_allocator();
  const auto refuse = [&](HeapObstacle obstacle) {
    debug("the heap is not recorded");
    write_event(shared::RecordType::heap_unseen, shared::HeapUnseenRecord{{}, now_ns(), obstacle},
                Slice::of(allocator.module.dlpi_name));
  };
  if (allocator.obstacle != HeapObstacle::none) return refuse(allocator.obstacle);
  if (g_process.frees.header == nullptr || !create_live_blocks()) return refuse(HeapObstacle::no_memory);
  if (!allocator.is_libc && !redirect_functions(allocator.module, wrappers))
    return refuse(HeapObstacle::sealed);
  reseed();
  g_is_sampling.store(true, std::memory_order_release);
}

void restart_sampling_in_fork() {
  renew_live_blocks();
  reseed();
}

// Where nothing is sampled, these end in a tail call, which leaves a sanitizer the caller that it would have
// had.
Word allocate_slowly(Word first, Word second, Word third, Function function) {
  if (next_of(function) == nullptr) prepare();
  return is_sampling() ? allocate_and_sample(first, second, third, function)
                       : next_of(function)(first, second, third);
}

Word free_slowly(Word first, Word second, Word third, Function function) {
  if (next_of(function) == nullptr) prepare();
  if (LiveBlock* entry = hold_block(first)) report_free(*entry);
  return next_of(function)(first, second, third);
}

}  // namespace prof::heap
