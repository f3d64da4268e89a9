#include "preload/process/threads.h"

#include <pthread.h>

#include <new>

#include "preload/handler/sample.h"
#include "preload/handler/seccomp_filters.h"
#include "preload/handler/thread_table.h"
#include "preload/process/clocks.h"
#include "preload/process/environment.h"
#include "preload/process/loaded_module.h"
#include "preload/process/log.h"
#include "preload/process/next.h"
#include "preload/process/region.h"
#include "preload/process/resources.h"
#include "preload/process/signals.h"
#include "preload/shared/interpreters/frame_writer.h"

namespace prof {
namespace {

using shared::kBlockBytes;
using shared::kMinPageBytes;

constexpr uint64_t kHandlerBytes = kScratchBytes + round_up(kSignalStackBytes, kMinPageBytes);
// The kernel maps nothing else this close below the main stack's top.
constexpr uint64_t kMainStackGapBytes = 128 << 20;
constexpr uint64_t kFrameWriterOffset = round_up(sizeof(ThreadArea), kMinPageBytes);
constexpr uint64_t kAreaBytes = kFrameWriterOffset + round_up(sizeof(shared::FrameWriter), kMinPageBytes);
constexpr uint64_t kRationedMirrorBytes = 192 << 10;  // fits the small ring that goes with it
// Room for the frames of libc, and perhaps of a sanitizer, that called a thread's first function.
constexpr uint64_t kOuterFramesBytes = 1024;

// Areas of ended threads, which spare a short thread a mapping and its page faults. An exchange with
// acquire takes what a compare-exchange with release put there.
std::atomic<ThreadArea*> g_spare_areas[8];
constexpr uint64_t kMostSpareMirrorBytes = 64 << 10;  // a spare area's touched pages stay resident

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
  slot->signal.store(sample_signal(), std::memory_order_relaxed);
  slot->stopped_by.store(shared::Gap::none, std::memory_order_relaxed);
  thread.sampling = {.previous_cpu_ns = start_cpu_ns};
  slot->stack_low = thread.stack.floor;
  slot->stack_top = thread.stack.valid_from = thread.stack.extent.high;
  slot->thread_data = address_of(&thread.data);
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

bool set_exit_key(ThreadArea& area) {
  if (area.library->set_key == nullptr || area.library->set_key(area.library->exit_key, &area) != 0)
    return false;
  const auto self = static_cast<uint64_t>(pthread_self());
  area.state.data.identity = {self, dtv_pointer_of(self, is_musl()), address_of(&area),
                              area.library->exit_key, is_musl() ? 1U : 0U};
  return true;
}

// libc calls this however the thread ends: by return, pthread_exit or cancellation. musl before 1.2.4
// cancels asynchronously on a misaligned stack.
PROF_SIGNAL_ENTRY void on_thread_exit(void* value) {
  auto* area = static_cast<ThreadArea*>(value);
  // Asking for a second round lets the program's own destructors be sampled.
  if (area->destructor_rounds++ == 0 && set_exit_key(*area)) return;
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
  set_exit_key(area);
  install_signal_stack(area.state);
  start_clocks(area.state);
}

void adopt_thread_library() {
  g_thread_library.get_stack_size = PROF_NEXT(pthread_attr_getstacksize);
  if (g_thread_library.create_exit_key(PROF_NEXT(pthread_key_create), PROF_NEXT(pthread_key_delete)))
    g_thread_library.set_key = PROF_NEXT(pthread_setspecific);
}

// glibc would call malloc to tell, but puts its descriptor of a thread in the last page of the thread's
// stack.
AddressRange stack_of_this_thread(const ThreadArea& area, const void* frame) {
  if (is_musl()) {
    pthread_attr_t attributes;
    void* low = nullptr;
    size_t size = 0;
    PROF_NEXT(pthread_getattr_np)(pthread_self(), &attributes);
    PROF_NEXT(pthread_attr_getstack)(&attributes, &low, &size);
    return {round_down(address_of(low), kBlockBytes), round_up(address_of(low) + size, kBlockBytes)};
  }
  const uint64_t descriptor = pthread_self();
  const uint64_t outermost = address_of(frame) + kOuterFramesBytes;
  return {round_up(descriptor + kMinPageBytes - area.stack_bytes, kMinPageBytes),
          round_up(outermost < descriptor ? outermost : descriptor, kBlockBytes)};
}

}  // namespace

__thread ThreadState* t_thread;
constinit ThreadLibrary g_thread_library;

// glibc keeps the values of the first 32 keys in the thread's descriptor, and calls malloc for the others.
// Each copy of libc numbers its keys from 0 in that same space, so we take the last, and leave the program
// its own.
bool ThreadLibrary::create_exit_key(decltype(&pthread_key_create) create_key,
                                    decltype(&pthread_key_delete) delete_key) {
  pthread_key_t& key = exit_key;
  if (is_musl()) return create_key(&key, on_thread_exit) == 0;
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

uint64_t ThreadLibrary::stack_bytes(const pthread_attr_t* attributes) const {
  size_t size = 0;
  pthread_attr_t defaults{};
  if (attributes == nullptr) pthread_attr_init(&defaults);  // allocates nothing
  get_stack_size(attributes != nullptr ? attributes : &defaults, &size);
  return size + (is_musl() ? page_bytes() + kBlockBytes : 0);  // it rounds up
}

// The process has only one thread until then.
void notice_thread_library() {
  if (!is_active() || g_thread_library.get_stack_size != nullptr) return;
  resolve_next_functions();
  if (!PROF_HAS_NEXT(pthread_create)) return;
  claim_sample_signal();
  for_each_module([](const dl_phdr_info& module) {
    add_libc_code(module, g_process.libc_code);
    return false;
  });
  adopt_thread_library();
  if (t_thread != nullptr) set_exit_key(area_of(*t_thread));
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
      ThreadArea{.mirror_bytes = mirror_bytes, .stack_bytes = stack_bytes, .library = &g_thread_library};
  area->state.signal_stack = {address_of(area) - kSignalStackBytes, address_of(area)};
  area->state.frame_writer = to_pointer<shared::FrameWriter>(address_of(area) + kFrameWriterOffset);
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
  if (PROF_HAS_NEXT(pthread_create)) adopt_thread_library();
  // The kernel's tick counts go on across exec.
  t_thread->sampling.ticks = read_tick_counts();
  change_mask(SIG_UNBLOCK, sample_bit());
  begin_sampling(area_of(*t_thread));
}

void start_this_thread(ThreadArea& area, const void* frame, bool may_have_run) {
  describe_stack(area, stack_of_this_thread(area, frame));
  const bool sees_end = area.library->set_key != nullptr;
  if (!sees_end) count(g_process.region->threads_without_ring);
  if (!sees_end || !join_region(area, may_have_run ? read_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0))
    return release_area(&area);
  debug("thread starts");
  if (may_have_run) {
    area.state.sampling.ticks = read_tick_counts();
    change_mask(SIG_UNBLOCK, sample_bit());
  }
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
