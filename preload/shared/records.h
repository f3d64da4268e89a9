// What travels through the rings. A time is 0 where a seccomp filter forbids reading the clock.
#pragma once

#include <sys/resource.h>

#include <cstdint>

#include "preload/shared/cpu.h"
#include "preload/shared/labels.h"
#include "preload/shared/ring.h"

namespace prof::shared {

enum class RecordType : uint32_t {
  sample = 1,  // the only type in a sample ring
  process_start,
  process_end,
  module_load,
  module_unload,
  exec,
  exec_failed,
  span,
  frames,
  heap_unseen,
  child_end,
};

// A typical frame or two. Smaller blocks would spend more on addresses than they save in bytes.
inline constexpr uint64_t kBlockBytes = 512;

// The collector keeps an image of each thread's own stack, and applies every block of every record to it.
struct StackBlock {
  uint64_t address;  // a multiple of kBlockBytes; a record's blocks descend
  char bytes[kBlockBytes];
};

// A piece of a stack that is not the thread's own. Its bytes follow.
struct ForeignStack {
  uint64_t start;
  uint64_t size;  // a multiple of 8
};
inline constexpr uint32_t kMaxForeignStacks = 256;

enum SampleFlags : uint32_t {
  kFromTaskClock = 1,  // otherwise from the CPU timer
  kInKernel = 2,       // the timer's tick fell in a system call or a page fault
  kPaused = 4,         // prof_pause is in force: there is no stack, and the time counts for nothing
  kBlocksOnly = 8,     // the ring filled up: apply the blocks, but the sample is lost (and counted)
  kTooDeep = 16,       // the thread's own stack is deeper than the limit, and was copied as a foreign one
  kThinned = 32,       // there is no stack, to save time: the weight belongs to others of the same cost class
  kShed = 64,          // thinned at the collector's request
  kHeap = 128,         // of an allocation, not of CPU time
};

// Samples are classed by how much stack they have to read, and by whether they fell in the kernel.
inline constexpr uint32_t kCostClasses = 14;

struct HeapBlock {
  uint64_t size;
  uint64_t interval;      // at which it was sampled
  uint64_t serial;        // these two are of the FreeQueue
  uint64_t frees_before;  // its head
};

// Followed by Label[label_count] (the process's, then the thread's, which override them), foreign_bytes of
// ForeignStacks, StackBlock[block_count], linked_bytes of the ForeignStacks to which the thread's own
// stack leads, and interpreted_bytes of Items. While a task clock runs, timer ticks in user code are not
// recorded.
struct SampleRecord {
  RecordHeader header;
  int64_t time_ns;
  int64_t cpu_ns;           // the thread's CPU clock
  int64_t previous_cpu_ns;  // the same at the previous sample, the end of a gap, or the thread's start
  uint64_t registers[kRegisterCount];
  uint64_t image_start;   // the image is exact from here to outline_from
  uint64_t outline_from;  // from here to the slot's stack_top, only the outline's words are known to hold
  uint32_t foreign_bytes;
  uint32_t block_count;
  uint32_t linked_bytes;
  uint32_t interpreted_bytes;
  uint32_t label_count;
  uint32_t flags;
  uint32_t cost_class;
  uint32_t outline_generation;  // the last that the handler has seen
  HeapBlock block;              // with kHeap
};

// The first event of a process, in its first thread's ring. After exec it is followed by the program's path
// and its arguments, each ending in NUL, in text_bytes. A fork has the text, and the modules as they were
// at time_ns, of its parent.
struct ProcessStartRecord {
  RecordHeader header;
  int64_t time_ns;  // for a fork, read in the parent
  int32_t parent_pid;
  uint32_t parent_process;  // meaningful for a fork only
  uint32_t forked;
  uint32_t text_bytes;
};

struct MemoryCounts {
  uint64_t peak_resident_bytes;  // of this image
  uint64_t minor_faults;         // these count on across exec
  uint64_t major_faults;
};

inline MemoryCounts memory_counts_of(const rusage& usage) {
  return {static_cast<uint64_t>(usage.ru_maxrss) << 10, static_cast<uint64_t>(usage.ru_minflt),
          static_cast<uint64_t>(usage.ru_majflt)};
}

// Written at exit and _exit. A process that is killed or calls exec writes none.
struct ProcessEndRecord {
  RecordHeader header;
  int64_t time_ns;
  int64_t process_cpu_ns;  // counts on across exec
  int64_t thread_cpu_ns;   // of the thread that exits
  MemoryCounts memory;
  uint32_t has_exit_code;
  int32_t exit_code;
};

// Written when a wait has told the process how a child ended.
struct ChildEndRecord {
  RecordHeader header;
  int64_t time_ns;
  int32_t pid;     // 0 for the shell of system or popen, whose pid libc keeps to itself
  int32_t status;  // as from waitpid
};

// False for the status of a child that has only stopped or continued, and for -1.
constexpr bool is_final_status(int32_t status) { return (status & ~0xffff) == 0 && (status & 0x7f) != 0x7f; }

// One executable segment, followed by the path and a NUL. The loader tells nobody when it maps a library,
// so this comes a little late, but always before the library is unloaded and before the process exits.
// It holds for any sample after the last unload of these addresses.
struct ModuleLoadRecord {
  RecordHeader header;
  int64_t time_ns;
  uint64_t start;  // page-aligned, like end and file_offset, as in /proc/PID/maps
  uint64_t end;
  uint64_t file_offset;
  uint64_t device;  // where not 0, the file was sent over the socket just before
  uint64_t inode;
  uint64_t bias;        // a run-time address less its ELF address
  uint64_t tls_module;  // the number of its block of thread-local variables, or 0
  uint32_t build_id_bytes;
  uint8_t build_id[36];
};
inline constexpr const char* kVdsoPath = "[vdso]";

struct ModuleUnloadRecord {
  RecordHeader header;
  int64_t time_ns;
  uint64_t start;
  uint64_t end;
};

// What the program gave __register_frame, followed by `size` bytes of .eh_frame entries. __deregister_frame
// sends the key alone.
struct FramesRecord {
  RecordHeader header;
  int64_t time_ns;
  uint64_t key;      // the function's argument
  uint64_t address;  // of the bytes
  uint64_t size;
};

// Why a program will not be profiled.
enum class Obstacle : uint32_t {
  none,
  statically_linked,
  privileged,  // setuid, setgid or file capabilities
  other_architecture,
  other_libc,
  preload_dropped,
  library_unreadable,
  seccomp_filter,
  other_recording,
  go_without_libc,
  collector_unreachable,
};

// An exec about to happen, or a spawn that has, followed by the path and a NUL. With no obstacle, the new
// image should join under this pid; its hello may arrive before this is read.
struct ExecRecord {
  RecordHeader header;
  int64_t time_ns;
  int64_t process_cpu_ns;  // these two are 0 unless the ring's own process is being replaced
  int64_t thread_cpu_ns;
  int32_t pid;  // differs from the ring's after vfork and posix_spawn; 0 when unknown (system, popen)
  Obstacle obstacle;
  MemoryCounts memory;  // as the clocks
};

// Takes back the previous ExecRecord of this ring.
struct ExecFailedRecord {
  RecordHeader header;
  int64_t time_ns;
};

// Why the heap of a program is not recorded.
enum class HeapObstacle : uint32_t { none, in_executable, loaded_earlier, sanitizer, sealed, no_memory };

// Followed by the allocator's path, if that is a library, and a NUL.
struct HeapUnseenRecord {
  RecordHeader header;
  int64_t time_ns;
  HeapObstacle obstacle;
};

enum class SpanPhase : uint32_t { begin, end, mark };  // spans nest within a thread

// Followed by the name and a NUL.
struct SpanRecord {
  RecordHeader header;
  int64_t time_ns;
  SpanPhase phase;
  uint32_t depth;  // spans open outside this one, so that a lost record does not mismatch the rest
};

}  // namespace prof::shared
