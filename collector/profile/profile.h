// A recording as plain data. Tables refer to each other by index. Times are nanoseconds since the
// recording began. Strings come from the profiled program and may hold any bytes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace prof::inline profile {

using ModuleId = uint32_t;
using FunctionId = uint32_t;
using LocationId = uint32_t;
using StackId = uint32_t;
using ProcessId = uint32_t;  // an index, not a pid
using ThreadId = uint32_t;   // an index, not a tid
using LabelSetId = uint32_t;
using MetricId = uint16_t;
inline constexpr uint32_t kNone = UINT32_MAX;

enum class Unit : uint8_t { count, nanoseconds, bytes };

// A point's value belongs to the moment of the sample. An interval's value is its length, and it ends then.
enum class Extent : uint8_t { point, interval };

// A heap metric has no samples in a profile. They are worked out from its HeapChanges: see analysis/heap.h.
enum class HeapMeasure : uint8_t { none, allocated, allocations, peak, leaked, live };

struct Metric {
  std::string name;   // for --metric
  std::string title;  // for people, such as "CPU time"
  Unit unit = Unit::count;
  Extent extent = Extent::point;
  uint32_t includes = kNone;  // an earlier metric, whose samples count in this one too
  HeapMeasure heap = HeapMeasure::none;
  bool operator==(const Metric&) const = default;
};

// The metrics of a recording of time, and their ids. Wall time is CPU time and the waits between.
std::vector<Metric> time_metrics(bool wall);
inline constexpr MetricId kCpuMetric = 0;
inline constexpr MetricId kWallMetric = 1;
std::vector<Metric> heap_metrics();

// All the scripts of one language are one module, such as "[python]".
enum class ModuleKind : uint8_t { elf, jit, synthetic, interpreted };

struct Module {
  std::string path;
  std::string build_id;  // hex
  ModuleKind kind = ModuleKind::elf;
  bool has_symbols = false;  // a full symbol table or a JIT map, not only exported names
  bool has_lines = false;
  uint16_t machine = 0;  // ELF's e_machine; 0 if unknown
  // Where a debug file was sought in vain.
  bool missed_in_debug_dirs = false;
  bool missed_in_debuginfod = false;
  bool has_file_offsets = false;   // its locations may have those for addresses
  bool holds_interpreter = false;  // whose frames were read
  bool operator==(const Module&) const = default;
};

// False for generated code, and for the vDSO, which has no debug package.
inline bool is_file(const Module& module) {
  return module.kind == ModuleKind::elf && !module.path.empty() && !module.path.starts_with('[');
}

enum class FrameKind : uint8_t { native, inlined, generated, interpreted, synthetic };

// What a synthetic frame stands for.
enum class Marker : uint8_t {
  none,
  truncated,  // the root of a stack that was not unwound to its end
  waiting,    // this and the next are the leaves of samples taken off the CPU
  runnable,
  process_start,
  process_exit,
  profiler,  // a stack that holds only the preloaded library's frames
  gap,       // frames that could not be unwound, between others that are known
  unread,    // interpreted frames that were half-built, or could not be read
};

// One of several functions that had the same code, of which the compiler or the linker kept one copy.
struct FoldedFunction {
  std::string symbol;  // what a Location::callee calls it
  std::string name;
  std::string signature;
  std::string unit;
  bool operator==(const FoldedFunction&) const = default;
};

struct Function {
  std::string name;       // qualified, without parameters; "module+0xstart" where there is no name
  std::string signature;  // with parameters; empty when it equals the name
  std::string file;
  uint32_t line = 0;
  ModuleId module = kNone;
  bool named = true;
  FrameKind kind = FrameKind::native;  // never inlined, which depends on the place: see frame_kind()
  Marker marker = Marker::none;
  // In ELF addresses; 0 if unknown, as for generated and inlined code. A compiler's clone of a function has
  // those of the original.
  uint64_t start = 0;
  uint64_t size = 0;
  // For a static function, the symbol table's name for its source file.
  std::string unit;
  // The functions that share this code, if several do; then the name says so. The file, the lines and the
  // inlined calls are those of the first. Reading a profile picks one of them wherever the caller tells.
  std::vector<FoldedFunction> folded;
  bool operator==(const Function&) const = default;
};

// Such as "[truncated]", or with a detail "[waiting: futex]".
Function marker_function(Marker marker, const std::string& detail = "");

// One level of inlining at an address.
struct SourceFrame {
  FunctionId function = kNone;
  std::string file;
  uint32_t line = 0;
  bool operator==(const SourceFrame&) const = default;
};

struct Location {
  ModuleId module = kNone;
  uint64_t address = 0;             // ELF address (run-time for JIT code, else 0); return addresses less one
  std::vector<SourceFrame> frames;  // the physical function first, then those inlined into it
  std::string callee;               // the symbol that is called here, if its code may be folded
  bool operator==(const Location&) const = default;
};

// A stack is its leaf's node. A parent's id is lower than its child's.
struct StackNode {
  StackId parent = kNone;
  LocationId location = kNone;
  bool operator==(const StackNode&) const = default;
};

enum class Ending : uint8_t {
  none,  // it outlived the recording, or the file does not say
  exited,
  replaced,  // by exec
  killed,    // by a signal; or, where there is no wait status, without a call of exit
};

// The kernel's counts for one program image, from its start. All are 0 if they were never read.
struct MemoryUse {
  uint64_t peak_resident_bytes = 0;
  uint64_t minor_faults = 0;
  uint64_t major_faults = 0;  // these read from a disk
  bool operator==(const MemoryUse&) const = default;
};

// One program image: a process that calls exec appears twice, with one pid. A program that ran unprofiled has
// a row, and no threads, if it crashed, or failed as the first process.
struct Process {
  int32_t pid = 0;
  ProcessId parent = kNone;
  std::string path;
  std::vector<std::string> arguments;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  std::string title;  // what it last wrote over its arguments, such as "postgres: checkpointer"; or empty
  Ending ending = Ending::none;
  MemoryUse memory;
  uint32_t run = 0;                    // below Summary::runs
  std::optional<int32_t> wait_status;  // as waitpid() gives it, if it is known
  bool is_first = false;               // an image of the process that its recording began with
  bool operator==(const Process&) const = default;
};

struct Thread {
  ProcessId process = kNone;
  int32_t tid = 0;
  std::string name;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  bool operator==(const Thread&) const = default;
};

using LabelSet = std::vector<std::pair<std::string, std::string>>;  // sorted by key

enum class SampleState : uint8_t {
  user,      // on a CPU
  kernel,    // on a CPU, in a system call or page fault that the stack's leaf caused
  waiting,   // blocked
  runnable,  // ready, but without a CPU
  none,      // the sample does not measure the thread's time
};

constexpr bool on_cpu(SampleState state) { return state <= SampleState::kernel; }

// A value of one metric. A CPU sample stands for the CPU time up to time_ns.
struct Sample {
  int64_t time_ns = 0;
  int64_t value = 0;
  ThreadId thread = kNone;
  StackId stack = kNone;
  LabelSetId labels = kNone;
  SampleState state = SampleState::user;
  MetricId metric = kCpuMetric;
  bool operator==(const Sample&) const = default;
};

// A named interval from prof.h; an instant mark has no duration.
struct Span {
  ThreadId thread = kNone;
  std::string name;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  bool instant = false;
  bool operator==(const Span&) const = default;
};

// What happened, up to a moment, to the sampled heap blocks of one size that one thread allocated in one
// stack. A process's changes of one moment count together.
struct HeapChange {
  int64_t time_ns = 0;
  uint64_t size = 0;  // as asked for
  ThreadId thread = kNone;
  StackId stack = kNone;
  LabelSetId labels = kNone;
  uint32_t interval = 1;  // the mean bytes between samples when these were taken; 1 if none was left out
  uint32_t allocated = 0;
  int32_t live = 0;  // the change in their number
  // The process's earlier changes no longer count: this and the next state all its live blocks afresh.
  bool restates = false;
  bool operator==(const HeapChange&) const = default;
};

// The chance that such a block had of being sampled. It stands for the inverse of that in blocks.
double sampling_chance(uint64_t size, uint32_t interval);

// A reading of a process's resident memory, which holds until the next.
struct ResidentMemory {
  int64_t time_ns = 0;
  ProcessId process = kNone;
  uint64_t bytes = 0;
  bool operator==(const ResidentMemory&) const = default;
};

struct Unprofiled {
  std::string path;
  std::string reason;
  uint64_t count = 1;
  bool operator==(const Unprofiled&) const = default;
};

// CPU time that is in no sample, of the threads that share a program and a name.
struct Unsampled {
  std::string cause;    // with the remedy
  std::string program;  // empty where the threads are too many to name
  std::string thread;
  int32_t tid = 0;  // of the first
  uint64_t threads = 1;
  int64_t cpu_ns = 0;
  bool operator==(const Unsampled&) const = default;
};

struct Stretch {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  bool operator==(const Stretch&) const = default;
};

// Of Summary::counters. Without the heap of these, a heap metric is too low.
inline constexpr const char* kUnseenHeapCounter = "processes whose heap could not be recorded";
inline constexpr const char* kLostHeapBytesCounter = "bytes that lost heap samples stood for";

// What the collector knows of the recording as a whole. Each flush replaces the previous one.
struct Summary {
  std::vector<std::string> command;
  std::string clock;  // "timer", or "perf+timer" when the task clock was in use
  uint32_t frequency_hz = 0;
  bool wall = false;
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  int64_t cpu_ns = 0;  // the kernel's count for the profiled processes
  int64_t collector_cpu_ns = 0;
  std::map<std::string, uint64_t> lost;       // samples, by cause
  std::map<std::string, uint64_t> truncated;  // samples, by cause
  std::map<std::string, uint64_t> counters;   // anything else worth counting, by description
  std::vector<Unprofiled> unprofiled;
  std::vector<Unsampled> unsampled;
  std::vector<std::string> warnings;
  uint32_t runs = 1;           // more after a merge
  bool timed_out = false;      // the program was ended by --timeout
  bool finished = false;       // false when the file was cut or the collector died
  bool timer_asked = false;    // by --clock timer
  bool jit = false;            // --jit was given
  uint64_t recording = 0;      // a random number that the segments of one recording share; 0 if unknown
  bool growing = false;        // its recording went on when it was read; not stored
  std::vector<Stretch> gaps;   // between merged segments, in order
  uint32_t heap_interval = 0;  // in bytes, as asked; 0 if the heap was not recorded
  bool operator==(const Summary&) const = default;
};

// Those of time, then any of the heap.
std::vector<Metric> recorded_metrics(const Summary& summary);

// After reading, every id is in range and every location has at least one frame.
struct Profile {
  Summary summary;
  std::vector<Metric> metrics = time_metrics(false);
  std::vector<Module> modules;
  std::vector<Function> functions;
  std::vector<Location> locations;
  std::vector<StackNode> stacks;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<LabelSet> label_sets;
  std::vector<Sample> samples;  // in time order within a thread
  std::vector<Span> spans;
  std::vector<HeapChange> heap;  // these two are in time order
  std::vector<ResidentMemory> resident;
  bool operator==(const Profile&) const = default;
};

// Puts the samples, the heap changes and the readings in the order that a Profile promises.
void order_by_time(Profile& profile);

}  // namespace prof::inline profile
