#include "preload/process/threads.h"

#include <pthread.h>
#include <sys/auxv.h>

#include <new>

#include "preload/handler/directed_signals.h"
#include "preload/handler/sample.h"
#include "preload/handler/seccomp_filters.h"
#include "preload/handler/stack_copy.h"
#include "preload/handler/timer.h"
#include "preload/process/arena.h"
#include "preload/process/environment.h"
#include "preload/process/log.h"
#include "preload/process/resources.h"
#include "preload/process/signals.h"

namespace prof {
namespace {

using shared::kBlockBytes;
using shared::kPageBytes;

// Ours needs one page. The rest is for the program's SA_ONSTACK handlers where it has set no stack.
constexpr uint64_t kSignalStackBytes = 256 << 10;
constexpr uint64_t kAreaBytes = round_up(sizeof(ThreadArea), kPageBytes);
constexpr uint64_t kRationedMirrorBytes = 192 << 10;  // fits the small ring that goes with it
// Room for the frames of libc, and perhaps of a sanitizer, that called a thread's first function.
constexpr uint64_t kOuterFramesBytes = 1024;

// Areas of ended threads, which spare a short thread a mapping and its page faults. An exchange with
// acquire takes what a compare-exchange with release put there.
std::atomic<ThreadArea*> g_spare_areas[8];
constexpr uint64_t kMostSpareMirrorBytes = 64 << 10;  // a spare area's touched pages stay resident

pthread_key_t g_exit_key;
bool g_has_exit_key = false;

uint64_t mirror_start(const ThreadArea& area) {
  return address_of(&area) - kSignalStackBytes - area.mirror_bytes;
}

void unmap_area(ThreadArea* area) {
  sys(SYS_munmap, mirror_start(*area), area->mirror_bytes + kSignalStackBytes + kAreaBytes);
}

void* find_memory(uint64_t mirror_bytes) {
  for (auto& spare : g_spare_areas) {
    ThreadArea* area = spare.exchange(nullptr, std::memory_order_acquire);
    if (area != nullptr && area->mirror_bytes == mirror_bytes) return area;
    if (area != nullptr) unmap_area(area);
  }
  const uint64_t size = mirror_bytes + kSignalStackBytes + kAreaBytes;
  char* memory = map_sparse_memory(size);
  return memory != nullptr ? memory + size - kAreaBytes : nullptr;
}

ThreadArea& area_of(ThreadState& thread) { return *reinterpret_cast<ThreadArea*>(&thread); }

void describe_stack(ThreadArea& area, AddressRange readable) {
  area.state.stack = {.readable = readable,
                      .floor = readable.high - area.mirror_bytes,
                      .distance = mirror_start(area) + area.mirror_bytes - readable.high,
                      .deepest = readable.high};
}

bool join_arena(ThreadArea& area, int64_t start_cpu_ns) {
  ThreadState& thread = area.state;
  const long tid = sys(SYS_gettid);
  // A thread that may not return from a handler must not be signalled.
  const bool can_be_signalled = tid > 0 && judge_call(SYS_rt_sigreturn, {}) == Verdict::allowed;
  shared::ThreadSlot* slot = can_be_signalled ? claim_slot(thread, area.rings) : nullptr;
  if (slot == nullptr) {
    count(g_process.arena->threads_without_ring);
    debug("no ring for this thread");
    return false;
  }
  slot->process = g_process.number;
  slot->pid = g_process.pid;
  slot->tid = static_cast<int32_t>(tid);
  slot->start_ns = now_ns();
  slot->start_cpu_ns = thread.previous_cpu_ns = start_cpu_ns;
  slot->stack_low = thread.stack.floor;
  slot->stack_top = thread.stack.valid_from = thread.stack.readable.high;
  slot->thread_labels = address_of(&thread.labels);
  slot->process_labels = address_of(&g_process.labels);
  slot->process_paused = address_of(&g_process.paused);
  slot->suspended.store(1, std::memory_order_relaxed);
  refresh_thread_name(*slot);
  slot->state.store(shared::SlotState::live, std::memory_order_release);
  thread.slot = slot;
  return true;
}

void leave_arena(ThreadArea& area) {
  shared::ThreadSlot* slot = area.state.slot;
  if (slot == nullptr) return;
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
  if (area->destructor_rounds++ == 0 && pthread_setspecific(g_exit_key, area) == 0) return;
  if (in_borrowed_process()) return;
  debug("thread ends");
  leave_arena(*area);
  if (!remove_signal_stack(area->state)) return;
  t_thread = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  release_area(area);
}

// libc keeps the first 32 keys in the thread's descriptor, and calls malloc for the others.
void create_exit_key() {
  constexpr pthread_key_t kKeysWithoutMalloc = 32;
  g_has_exit_key = pthread_key_create(&g_exit_key, on_thread_exit) == 0 && g_exit_key < kKeysWithoutMalloc;
}

void begin_sampling(ThreadArea& area) {
  area.state.descriptor = pthread_self();
  if (g_has_exit_key) pthread_setspecific(g_exit_key, &area);
  install_signal_stack(area.state);
  start_clocks();
  adopt_signal_mask();
}

}  // namespace

ThreadArea* allocate_area(uint64_t stack_bytes) {
  const uint64_t most = is_address_space_limited() ? kRationedMirrorBytes : shared::kMaxStackBytes;
  const uint64_t mirror_bytes = stack_bytes < most ? round_up(stack_bytes, kPageBytes) : most;
  void* memory = find_memory(mirror_bytes);
  if (memory == nullptr) {
    count(g_process.arena->threads_without_ring);
    return nullptr;
  }
  auto* area = new (memory) ThreadArea{.mirror_bytes = mirror_bytes, .stack_bytes = stack_bytes};
  area->state.signal_stack = {address_of(area) - kSignalStackBytes, address_of(area)};
  return area;
}

void release_area(ThreadArea* area) {
  if (area->state.stack.readable.high - area->state.stack.valid_from <= kMostSpareMirrorBytes) {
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
  describe_stack(*area, {top, top});
  // The program's file name is the last thing on the stack, but the loader may have pointed elsewhere.
  const char* name = to_pointer(getauxval(AT_EXECFN));
  area->state.stack.grows_from = round_up(address_of(name) + text_length(name), kPageBytes) + kPageBytes;
  refresh_stack_limit(area->state.stack);
  t_thread = &area->state;
  if (join_arena(*area, read_clock_ns(CLOCK_THREAD_CPUTIME_ID))) return true;
  abandon_main_thread();
  return false;
}

void abandon_main_thread() {
  ThreadArea* area = &area_of(*t_thread);
  t_thread = nullptr;
  unmap_area(area);
}

void start_main_thread() {
  create_exit_key();
  begin_sampling(area_of(*t_thread));
}

void start_this_thread(ThreadArea& area, const void* frame) {
  // libc puts its descriptor of a thread in the last page of the thread's stack.
  const uint64_t descriptor = pthread_self();
  const uint64_t outermost = address_of(frame) + kOuterFramesBytes;
  const uint64_t top = round_up(outermost < descriptor ? outermost : descriptor, kBlockBytes);
  describe_stack(area, {round_up(descriptor + kPageBytes - area.stack_bytes, kPageBytes), top});
  DirectedSignal(descriptor).settle();  // a note for an earlier thread on this stack
  t_signals.not_proxied = area.not_proxied;
  if (!g_has_exit_key || !join_arena(area, 0)) return release_area(&area);
  debug("thread starts");
  t_thread = &area.state;
  begin_sampling(area);
}

void move_thread_to_new_process() {
  ThreadState* thread = t_thread;
  if (thread == nullptr) return count(g_process.arena->threads_without_ring);
  ThreadArea& area = area_of(*thread);
  if (thread->slot != nullptr && !thread->writing_event) unmap_rings(area.rings);
  thread->slot = nullptr;
  thread->timer = -1;
  DirectedSignal(thread->descriptor).settle();
  thread->stopped_cpu_ns = 0;
  thread->kernel_ticks_ns = 0;
  thread->sample_count = 0;
  thread->open_spans = 0;
  thread->writing_event = false;
  join_arena(area, 0);
}

void start_clocks() {
  ThreadState* thread = t_thread;
  if (thread == nullptr || thread->slot == nullptr) return;
  if (has_signal_stack(*thread) && create_timer(*thread)) return start_sampling(*thread);
  count(g_process.arena->threads_without_timer);
  debug("no timer for this thread");
}

}  // namespace prof
