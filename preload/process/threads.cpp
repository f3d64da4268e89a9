#include "preload/process/threads.h"

#include <pthread.h>

#include <new>

#include "preload/handler/sample.h"
#include "preload/handler/seccomp_filters.h"
#include "preload/handler/thread_table.h"
#include "preload/process/clocks.h"
#include "preload/process/environment.h"
#include "preload/process/log.h"
#include "preload/process/region.h"
#include "preload/process/resources.h"
#include "preload/process/signals.h"

namespace prof {
namespace {

using shared::kBlockBytes;
using shared::kMinPageBytes;

constexpr uint64_t kHandlerBytes = kScratchBytes + round_up(kSignalStackBytes, kMinPageBytes);
// The kernel maps nothing else this close below the main stack's top.
constexpr uint64_t kMainStackGapBytes = 128 << 20;
constexpr uint64_t kAreaBytes = round_up(sizeof(ThreadArea), kMinPageBytes);
constexpr uint64_t kRationedMirrorBytes = 192 << 10;  // fits the small ring that goes with it
// Room for the frames of libc, and perhaps of a sanitizer, that called a thread's first function.
constexpr uint64_t kOuterFramesBytes = 1024;

// Areas of ended threads, which spare a short thread a mapping and its page faults. An exchange with
// acquire takes what a compare-exchange with release put there.
std::atomic<ThreadArea*> g_spare_areas[8];
constexpr uint64_t kMostSpareMirrorBytes = 64 << 10;  // a spare area's touched pages stay resident

constinit ExitKey g_exit_key;  // `set` is null if there is none

uint64_t mirror_start(const ThreadArea& area) {
  return address_of(&area) - kHandlerBytes - area.mirror_bytes;
}

void unmap_area(ThreadArea* area) {
  sys(SYS_munmap, mirror_start(*area), area->mirror_bytes + kHandlerBytes + kAreaBytes);
}

void* find_memory(uint64_t mirror_bytes) {
  for (auto& spare : g_spare_areas) {
    ThreadArea* area = spare.exchange(nullptr, std::memory_order_acquire);
    if (area != nullptr && area->mirror_bytes == mirror_bytes) return area;
    if (area != nullptr) unmap_area(area);
  }
  const uint64_t size = mirror_bytes + kHandlerBytes + kAreaBytes;
  char* memory = map_sparse_memory(size);
  return memory != nullptr ? memory + size - kAreaBytes : nullptr;
}

ThreadArea& area_of(ThreadState& thread) { return *reinterpret_cast<ThreadArea*>(&thread); }

void describe_stack(ThreadArea& area, AddressRange extent) {
  area.state.stack = {.extent = extent,
                      .floor = extent.high - area.mirror_bytes,
                      .distance = mirror_start(area) + area.mirror_bytes - extent.high,
                      .deepest = extent.high,
                      .scratch = to_pointer(address_of(&area) - kHandlerBytes)};
}

bool join_region(ThreadArea& area, int64_t start_cpu_ns) {
  ThreadState& thread = area.state;
  const long tid = sys(SYS_gettid);
  // A thread that may not return from a handler must not be signalled.
  const bool can_be_signalled = tid > 0 && judge_call(SYS_rt_sigreturn, {}) == Verdict::allowed;
  shared::ThreadSlot* slot = can_be_signalled ? claim_slot(thread, area.rings) : nullptr;
  if (slot == nullptr) {
    count(g_process.region->threads_without_ring);
    debug("no ring for this thread");
    return false;
  }
  slot->process = g_process.number;
  slot->pid = g_process.pid;
  slot->tid = static_cast<int32_t>(tid);
  slot->start_ns = now_ns();
  slot->start_cpu_ns = start_cpu_ns;
  slot->accounted_cpu_ns.store(start_cpu_ns, std::memory_order_relaxed);
  slot->stopped_by.store(shared::Gap::none, std::memory_order_relaxed);
  thread.sampling = {.previous_cpu_ns = start_cpu_ns};
  slot->stack_low = thread.stack.floor;
  slot->stack_top = thread.stack.valid_from = thread.stack.extent.high;
  slot->thread_labels = address_of(&thread.labels);
  slot->process_labels = address_of(&g_process.labels);
  slot->process_paused = address_of(&g_process.paused);
  slot->suspended.store(1, std::memory_order_relaxed);
  refresh_thread_name(*slot);
  slot->state.store(shared::SlotState::live, std::memory_order_release);
  thread.slot = slot;
  register_thread(thread);
  return true;
}

void leave_region(ThreadArea& area) {
  shared::ThreadSlot* slot = area.state.slot;
  if (slot == nullptr) return;
  account_for_blocked_end(area.state);
  unregister_thread(area.state);
  area.state.slot = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);  // from here the handler leaves the rings alone
  delete_timer(area.state);
  refresh_thread_name(*slot);
  slot->end_ns = now_ns();
  slot->end_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  slot->state.store(shared::SlotState::ended, std::memory_order_release);
  unmap_rings(area.rings);
}

// libc calls this however the thread ends: by return, pthread_exit or cancellation.
void on_thread_exit(void* value) {
  auto* area = static_cast<ThreadArea*>(value);
  // Asking for a second round lets the program's own destructors be sampled.
  if (area->destructor_rounds++ == 0 && area->exit_key->set(area->exit_key->key, area) == 0) return;
  if (in_borrowed_process()) return;
  debug("thread ends");
  claim_sample_signal();  // a thread that cancels itself does not return from pthread_cancel
  leave_region(*area);
  if (!remove_signal_stack(area->state)) return;
  t_thread = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  release_area(area);
}

void begin_sampling(ThreadArea& area) {
  if (area.exit_key->set != nullptr) area.exit_key->set(area.exit_key->key, &area);
  install_signal_stack(area.state);
  start_clocks(area.state);
}

}  // namespace

__thread ThreadState* t_thread;

// libc keeps the values of the first 32 keys in the thread's descriptor, and calls malloc for the others.
// Each copy of libc numbers its keys from 0 in that same space, so we take the last, and leave the program
// its own.
bool ExitKey::create(decltype(&pthread_key_create) create_key, decltype(&pthread_key_delete) delete_key) {
  constexpr pthread_key_t kLastKey = 31;
  uint32_t spare = 0;
  bool created = false;
  while ((created = create_key(&key, on_thread_exit) == 0) && key < kLastKey) spare |= 1U << key;
  for (pthread_key_t other = 0; other < kLastKey; ++other) {
    if ((spare >> other & 1) != 0) delete_key(other);
  }
  if (created && key != kLastKey) delete_key(key);
  return created && key == kLastKey;
}

ThreadArea* allocate_area(uint64_t stack_bytes) {
  const uint64_t most = is_address_space_limited() ? kRationedMirrorBytes : shared::kMaxStackBytes;
  const uint64_t mirror_bytes = stack_bytes < most ? round_up(stack_bytes, kMinPageBytes) : most;
  void* memory = find_memory(mirror_bytes);
  if (memory == nullptr) {
    count(g_process.region->threads_without_ring);
    return nullptr;
  }
  auto* area = new (memory)
      ThreadArea{.mirror_bytes = mirror_bytes, .stack_bytes = stack_bytes, .exit_key = &g_exit_key};
  area->state.signal_stack = {address_of(area) - kSignalStackBytes, address_of(area)};
  return area;
}

void release_area(ThreadArea* area) {
  if (area->state.stack.extent.high - area->state.stack.valid_from <= kMostSpareMirrorBytes) {
    for (auto& spare : g_spare_areas) {
      ThreadArea* none = nullptr;
      if (spare.compare_exchange_strong(none, area, std::memory_order_release)) return;
    }
  }
  unmap_area(area);
}

bool prepare_main_thread() {
  ThreadArea* area = allocate_area(shared::kMaxStackBytes);
  if (area == nullptr) return false;
  const uint64_t top = round_up(address_of(initial_arguments()), kBlockBytes);
  describe_stack(*area, {top - kMainStackGapBytes, top});
  t_thread = &area->state;
  if (join_region(*area, read_clock_ns(CLOCK_THREAD_CPUTIME_ID))) return true;
  abandon_main_thread();
  return false;
}

void abandon_main_thread() {
  ThreadArea* area = &area_of(*t_thread);
  t_thread = nullptr;
  unmap_area(area);
}

void start_main_thread() {
  if (g_exit_key.create(pthread_key_create, pthread_key_delete)) g_exit_key.set = pthread_setspecific;
  // The kernel's tick counts go on across exec.
  t_thread->sampling.ticks = read_tick_counts();
  change_mask(SIG_UNBLOCK, kSampleBit);
  begin_sampling(area_of(*t_thread));
}

void start_this_thread(ThreadArea& area, const void* frame) {
  // libc puts its descriptor of a thread in the last page of the thread's stack.
  const uint64_t descriptor = pthread_self();
  const uint64_t outermost = address_of(frame) + kOuterFramesBytes;
  const uint64_t top = round_up(outermost < descriptor ? outermost : descriptor, kBlockBytes);
  describe_stack(area, {round_up(descriptor + kMinPageBytes - area.stack_bytes, kMinPageBytes), top});
  if (area.exit_key->set == nullptr) count(g_process.region->threads_without_ring);
  if (area.exit_key->set == nullptr || !join_region(area, 0)) return release_area(&area);
  debug("thread starts");
  t_thread = &area.state;
  begin_sampling(area);
}

void move_thread_to_new_process() {
  ThreadState* thread = t_thread;
  if (thread == nullptr) return count(g_process.region->threads_without_ring);
  ThreadArea& area = area_of(*thread);
  if (thread->slot != nullptr && !thread->writing_event) unmap_rings(area.rings);
  thread->slot = nullptr;
  thread->open_spans = 0;
  thread->writing_event = false;
  join_region(area, 0);
}

}  // namespace prof
