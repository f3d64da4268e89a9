// All that the handler knows. Nothing here has a constructor to run, so it is valid from the first
// instruction of the process.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "preload/shared/arena.h"
#include "preload/shared/labels.h"
#include "preload/shared/session.h"

// For a zeroed variable that is large and little used. It goes after the others, which then share one page:
// each page touched costs every exec a fault.
#define PROF_LARGE __attribute__((section(".bss.large"))) constinit

namespace prof {

struct AddressRange {
  uint64_t low = 0;
  uint64_t high = 0;

  bool contains(uint64_t address) const { return address > low && address <= high; }  // as a stack pointer
  uint64_t size() const { return high - low; }
};

// The thread's own stack, and a private copy of the collector's image of it.
struct StackMirror {
  AddressRange readable;    // from any stack pointer in here, all up to `high` is mapped
  uint64_t floor = 0;       // the lowest address that the copy has room for
  uint64_t distance = 0;    // from a stack address to its copy
  uint64_t valid_from = 0;  // below this, neither copy holds anything
  uint64_t deepest = 0;     // the lowest stack pointer seen
  uint64_t grows_from = 0;  // for the main thread, the address from which RLIMIT_STACK counts
};

struct ThreadState {
  shared::ThreadSlot* slot = nullptr;  // null while the thread has no ring
  shared::RingWriter samples;
  shared::RingWriter events;
  StackMirror stack;
  AddressRange signal_stack;          // ours, which the kernel knows
  stack_t program_signal_stack = {};  // the program's, which it does not; ss_size is 0 for none
  uint64_t descriptor = 0;            // pthread_self
  int timer = -1;
  int64_t previous_cpu_ns = 0;
  int64_t stopped_cpu_ns = 0;  // 0 while the clocks run
  int64_t kernel_ticks_ns = 0;
  uint32_t sample_count = 0;
  uint32_t open_spans = 0;
  bool writing_event = false;
  shared::LabelTable labels = {};
};

struct ProcessState {
  // The release store at start-up publishes the rest to the wrappers' acquire loads.
  std::atomic<bool> active;
  std::atomic<uint32_t> paused;
  std::atomic<bool> handler_is_go;  // the program's handler of the sample signal is the Go runtime's
  std::atomic<bool> timer_only;     // no thread may have a task clock
  int pid;
  uint32_t number;  // within the arena
  shared::Session session;
  shared::ArenaHeader* arena;
  shared::ArenaGeometry geometry;
  shared::LabelTable labels;
};

extern ProcessState g_process;
extern __thread ThreadState* t_thread;

inline bool is_active() { return g_process.active.load(std::memory_order_acquire); }

// True in a child of vfork, or of a clone that we did not see. Our memory then describes, and may be shared
// with, another process.
bool in_borrowed_process();

inline void count(std::atomic<uint32_t>& counter) { counter.fetch_add(1, std::memory_order_relaxed); }

}  // namespace prof
