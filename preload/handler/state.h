// All that the handler knows. Nothing here has a constructor to run, so it is valid from the first
// instruction of the process.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "preload/handler/copy_budget.h"
#include "preload/shared/records.h"
#include "preload/shared/region.h"
#include "preload/shared/session.h"
#include "preload/shared/thread_data.h"

// For a zeroed variable that is large and little used. It goes after the others, which then share one page:
// each page touched costs every exec a fault.
#define PROF_LARGE __attribute__((section(".bss.large"))) constinit

namespace prof {
namespace shared {
class FrameWriter;
}

struct AddressRange {
  uint64_t low = 0;
  uint64_t high = 0;

  bool contains(uint64_t address) const { return address > low && address <= high; }  // as a stack pointer
  uint64_t size() const { return high - low; }
};

// Before glibc 2.34, a part of libc is in libpthread.
struct LibcCode {
  AddressRange libc;
  AddressRange libpthread;

  bool contains(uint64_t address) const { return libc.contains(address) || libpthread.contains(address); }
};

// No program chooses this size, so it tells our signal stack in a context. The thread's state lies just
// above. A sample needs one page of it; the rest is for Go's handlers, which insist on the stack that the
// kernel knows.
inline constexpr uint64_t kSignalStackBytes = (256 << 10) - 1168;
inline constexpr uint64_t kScratchBytes = 32 << 10;

// The thread's own stack, and a private copy of the collector's image of it.
struct StackMirror {
  AddressRange extent;      // it may have holes
  uint64_t floor = 0;       // the lowest address that the copy has room for
  uint64_t distance = 0;    // from a stack address to its copy
  uint64_t valid_from = 0;  // below this, neither copy holds anything
  uint64_t deepest = 0;     // the lowest stack pointer seen
  char* scratch = nullptr;
  const shared::OutlineWord* outline = nullptr;
};

// A thread's CPU time as the kernel's ticks have counted it.
struct TickCounts {
  int64_t user_ns = 0;
  int64_t kernel_ns = 0;
};

enum class TimerSetting : uint8_t { sampling, standby, stopped };

// What starts afresh in the child of a fork.
struct SamplingState {
  int timer = -1;
  TimerSetting timer_setting = TimerSetting::sampling;
  bool timer_may_run = false;   // only then does the handler set it
  int64_t previous_cpu_ns = 0;  // as the slot's accounted_cpu_ns, which other processes can write
  TickCounts ticks;             // at the last signal of the timer
  CopyBudget budgets[shared::kCostClasses];
  uint32_t sample_count = 0;
  bool was_idle = false;     // the recording, at some time since the last sample
  bool was_blocked = false;  // the last signal
  bool had_task_clock = false;
  bool timer_only = false;
  bool has_written_frames = false;
};

struct ThreadState {
  shared::ThreadSlot* slot = nullptr;  // null while the thread has no ring
  shared::RingWriter samples;
  shared::RingWriter events;
  StackMirror stack;
  AddressRange signal_stack;          // ours, which the kernel knows
  stack_t program_signal_stack = {};  // the program's, which it does not; ss_size is 0 for none
  SamplingState sampling;
  std::atomic<bool> sampled_interrupted_call = false;  // see wrappers/masked_waits.cpp
  uint64_t mask_before_heap_sample = 0;                // its address tells the call that ends one
  uint32_t open_spans = 0;
  bool writing_event = false;
  shared::FrameWriter* frame_writer = nullptr;  // its pages are untouched without an interpreter
  shared::ThreadData data = {};
};

struct ProcessState {
  // The release store at start-up publishes the rest to the wrappers' acquire loads.
  std::atomic<bool> active;
  std::atomic<uint32_t> paused;
  std::atomic<bool> has_go;
  std::atomic<bool> has_fixed_timers;  // a seccomp filter forbids setting them
  std::atomic<bool> is_undumpable;     // by its own wish, so the collector may be unable to start task clocks
  std::atomic<bool> has_interrupted_calls;  // a handler of the program's has made one fail with EINTR
  std::atomic<bool> has_threads;  // set before a second thread may start, by the thread that starts it
  bool has_untried_filters;       // inherited ones, which might kill for any uncommon call
  int pid;
  int sample_signal;
  uint64_t page_bytes;
  uint32_t number;         // within the shared region
  uint64_t pid_namespace;  // known for process 1 only
  LibcCode libc_code;
  uint64_t libc_syscall;  // the function
  shared::Session session;
  shared::RegionHeader* region;
  shared::RegionGeometry geometry;
  shared::FreeQueue frees;
  shared::LabelTable labels;
};

extern ProcessState g_process;

inline bool is_active() { return g_process.active.load(std::memory_order_acquire); }

// At start-up, and in a new fork.
void note_own_pid();

// True in a child of vfork, or of a clone that we did not see. Our memory then describes, and may be shared
// with, another process.
bool in_borrowed_process();

inline void count(std::atomic<uint32_t>& counter) { counter.fetch_add(1, std::memory_order_relaxed); }

}  // namespace prof
