// The shared region is the memory that one program image and its forks share with the collector: a sparse,
// sealed memfd that the program makes after exec and hands over, so that joining never waits for an answer.
//
//   RegionHeader | ThreadSlot[slot_count] | for each slot: event ring, sample ring, stack outline | FreeQueue
//
// The file is far larger than what is touched. Map the control part, and each slot's rings by themselves.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/shared/cpu.h"
#include "preload/shared/free_queue.h"
#include "preload/shared/gaps.h"
#include "preload/shared/interpreters/items.h"
#include "preload/shared/ring.h"

namespace prof::shared {

inline constexpr uint32_t kMaxSlots = 8192;  // threads alive at once; each costs the program two mappings
inline constexpr uint64_t kUsualRingBytes = 16 << 20;
inline constexpr uint64_t kMaxRingBytes = 64 << 20;
// The deepest stack that is sent whole. It leaves the usual ring room for the blocks' addresses.
inline constexpr uint64_t kMaxStackBytes = 12 << 20;
// How much of a stack that is not the thread's own is copied, until the collector asks for more.
inline constexpr uint32_t kDefaultForeignBytes = 32 << 10;
inline constexpr uint32_t kMaxForeignBytes = 4 << 20;

// What the collector has learnt of a thread's foreign stacks.
enum LinkFlags : uint32_t {
  kNoLinksSoFar = 1,  // the next overrules it
  kLinksFromForeignStack = 2,
  kLinksFromOwnStack = 4,
};

// The clocks send the signal that libc keeps for cancelling threads. No program can handle or block it, and
// libc puts a handler on it only in pthread_cancel.
inline constexpr int kGlibcSampleSignal = 32;
inline constexpr int kMuslSampleSignal = 33;

// Nothing outside a process can start its timers, and a signal from outside would wake a sleeping thread. So
// each thread reads this whenever one of its clocks fires, and sets its own timer.
enum class Sampling : uint32_t { on, idle, over };
// While the recording is idle, a timer fires this seldom, and only to read that again. It stops if the slot
// allows it.
inline constexpr uint64_t kStandbyIntervalNs = 20'000'000;

enum class SlotState : uint32_t {
  claimed,  // not yet filled in, or free
  live,
  ended,  // the thread will write no more
};

// A stack's outline is the words that the unwinder read from it, highest address first. They alone decide the
// callers, so the handler checks them in place of comparing all the outer frames' bytes.
struct OutlineWord {
  uint64_t address;
  uint64_t value;
};

struct alignas(8) OutlineHeader {
  uint32_t generation;  // 0 while there is no outline, or it is being rewritten
  uint32_t word_count;
};

struct alignas(256) ThreadSlot {
  // The release stores of `live` and `ended` publish the plain fields; they pair with the collector's
  // acquire load.
  std::atomic<SlotState> state;
  // Processes are numbered within the shared region: the image that made it is 0, and forks count up.
  uint32_t process;
  int32_t pid;  // in the thread's own pid namespace, as is tid
  int32_t tid;
  int64_t start_ns;      // all times are CLOCK_MONOTONIC
  int64_t start_cpu_ns;  // the thread's CPU clock when sampling began: after exec, all that came before
  int64_t end_ns;
  int64_t end_cpu_ns;  // 0 where the clock may not be read
  uint64_t stack_low;  // the thread's own stack
  uint64_t stack_top;  // a multiple of kBlockBytes
  // Addresses in the process, for reading the state of a waiting thread from outside.
  uint64_t thread_data;     // a ThreadData
  uint64_t process_labels;  // a LabelTable
  uint64_t process_paused;  // a uint32_t
  char name[16];            // refreshed now and then, without ordering

  // Counters and hints, which order nothing.
  std::atomic<uint32_t> lost_samples;  // the ring was full
  std::atomic<uint32_t> lost_events;
  std::atomic<uint32_t> foreign_bytes;  // set by the collector; 0 means kDefaultForeignBytes
  std::atomic<uint32_t> link_flags;     // set by the collector
  std::atomic<uint32_t> in_exec;        // the process's memory may be another program's
  std::atomic<Gap> stopped_by;
  std::atomic<int32_t> signal;
  std::atomic<uint8_t> dormant;         // its timer is slow or stopped
  std::atomic<uint8_t> may_stop_timer;  // set by the collector, which will wake the thread with a task clock
  std::atomic<int64_t> accounted_cpu_ns;  // the thread's CPU time up to here is in a record or in gap_ns
  std::atomic<int64_t> gap_ns[kMeasuredGaps];

  // Each side stores its own and then loads the other's, sequentially consistent, so one of them gives way.
  std::atomic<uint32_t> suspended;   // the thread must have no task clock
  std::atomic<uint32_t> task_clock;  // set by the collector while it runs a task clock on the thread

  // A sequence lock. The collector's release store pairs with the handler's acquire load.
  std::atomic<OutlineHeader> outline;

  RingCursors samples;  // written by the signal handler
  RingCursors events;   // written outside it

  // One of the two, whatever the program has written.
  int sample_signal() const {
    return signal.load(std::memory_order_relaxed) == kMuslSampleSignal ? kMuslSampleSignal
                                                                       : kGlibcSampleSignal;
  }
};
static_assert(sizeof(ThreadSlot) == 256);

constexpr uint64_t whole_pages(uint64_t bytes) { return (bytes + kMaxPageBytes - 1) & ~(kMaxPageBytes - 1); }

struct RegionGeometry {
  uint32_t slot_count;        // a multiple of 64, at most kMaxSlots
  uint32_t event_ring_bytes;  // both are powers of two, from kMinPageBytes to kMaxRingBytes
  uint32_t sample_ring_bytes;
  uint32_t free_places =
      0;  // 0 without the heap; else a power of two that fills pages, at most kMaxFreePlaces

  constexpr uint64_t control_bytes() const {
    return whole_pages(kMinPageBytes + slot_count * sizeof(ThreadSlot));
  }
  constexpr uint64_t outline_offset() const { return uint64_t{event_ring_bytes} + sample_ring_bytes; }
  constexpr uint32_t outline_capacity() const { return event_ring_bytes / sizeof(OutlineWord); }
  constexpr uint64_t slot_bytes() const {
    return whole_pages(outline_offset() + outline_capacity() * sizeof(OutlineWord));
  }
  constexpr uint64_t slot_offset(uint32_t slot) const { return control_bytes() + slot * slot_bytes(); }
  constexpr uint64_t free_queue_offset() const { return slot_offset(slot_count); }
  constexpr uint64_t file_bytes() const { return free_queue_offset() + FreeQueue::bytes_for(free_places); }
};

struct alignas(256) RegionHeader {
  // A bit for each slot in use. A thread sets one with acquire; this pairs with the collector's release
  // when it clears the bit, having drained and zeroed the slot of a thread that is gone.
  std::atomic<uint64_t> used[kMaxSlots / 64];
  std::atomic<uint32_t> forks;     // the last process number given out
  std::atomic<Sampling> sampling;  // orders nothing

  std::atomic<uint32_t> shedding;  // set by the collector, for is_shed(); orders nothing

  // The collector only appends. Its release store of the count pairs with the handler's acquire load.
  std::atomic<uint32_t> interpreter_count;
  InterpreterLayout interpreters[kMaxLayouts];

  std::atomic<uint32_t> threads_without_ring;
  std::atomic<uint32_t> threads_without_timer;
  std::atomic<uint32_t> labels_cut;      // a key, value or span name was too long
  std::atomic<uint32_t> labels_dropped;  // the table was full

  // For the process that started its own collector, which waits at exit while the heartbeat is fresh.
  std::atomic<int64_t> heartbeat_ns;
  std::atomic<uint32_t> file_complete;  // a futex: the collector stores 1 and wakes it
  // What that process is to say, if anything. The release store of file_complete publishes it; this pairs
  // with the acquire load at exit.
  char failure[200];
};
static_assert(sizeof(RegionHeader) <= kMinPageBytes);

// The first slots share the header's page, which saves a short process a page fault.
inline ThreadSlot* slots_of(RegionHeader* header) { return reinterpret_cast<ThreadSlot*>(header + 1); }

}  // namespace prof::shared
