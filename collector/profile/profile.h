// A recording as plain data. Tables refer to each other by index. Times are nanoseconds since the
// recording began. Strings come from the profiled program and may hold any bytes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace prof {

using ModuleId = uint32_t;
using FunctionId = uint32_t;
using LocationId = uint32_t;
using StackId = uint32_t;
using ProcessId = uint32_t;  // an index, not a pid
using ThreadId = uint32_t;   // an index, not a tid
using LabelSetId = uint32_t;
inline constexpr uint32_t kNone = UINT32_MAX;

inline constexpr const char* kTruncatedFrame = "[truncated]";

enum class ModuleKind : uint8_t { elf, jit, synthetic };

struct Module {
  std::string path;
  std::string build_id;  // hex
  ModuleKind kind = ModuleKind::elf;
  bool has_symbols = false;  // a full symbol table or a JIT map, not only exported names
  bool has_lines = false;
  bool operator==(const Module&) const = default;
};

struct Function {
  std::string name;       // qualified, without parameters; "module+0xstart" where there is no name
  std::string signature;  // with parameters; empty when it equals the name
  std::string file;
  uint32_t line = 0;
  ModuleId module = kNone;
  bool named = true;
  bool operator==(const Function&) const = default;
};

// One level of inlining at an address.
struct SourceFrame {
  FunctionId function = kNone;
  std::string file;
  uint32_t line = 0;
  bool operator==(const SourceFrame&) const = default;
};

struct Location {
  ModuleId module = kNone;
  uint64_t address = 0;             // ELF address (run-time for JIT code); return addresses less one
  std::vector<SourceFrame> frames;  // the physical function first, then those inlined into it
  bool operator==(const Location&) const = default;
};

// A stack is its leaf's node. A parent's id is lower than its child's. The root node of a stack that was
// not unwound to its end has a location whose one function is kTruncatedFrame.
struct StackNode {
  StackId parent = kNone;
  LocationId location = kNone;
  bool operator==(const StackNode&) const = default;
};

// One program image: a process that calls exec appears twice, with one pid.
struct Process {
  int32_t pid = 0;
  ProcessId parent = kNone;
  std::string path;
  std::vector<std::string> arguments;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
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
};

constexpr bool on_cpu(SampleState state) { return state <= SampleState::kernel; }

// A CPU sample stands for weight_ns of CPU time up to time_ns; the others for the interval of that length
// that ends at time_ns. The leaf of a waiting stack is a synthetic frame such as "[waiting: futex]", and
// that of a runnable one is "[runnable]".
struct Sample {
  int64_t time_ns = 0;
  int64_t weight_ns = 0;
  ThreadId thread = kNone;
  StackId stack = kNone;
  LabelSetId labels = kNone;
  SampleState state = SampleState::user;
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
  uint32_t runs = 1;      // more after a merge
  bool finished = false;  // false when the file was cut or the collector died
  bool operator==(const Summary&) const = default;
};

// After reading, every id is in range and every location has at least one frame.
struct Profile {
  Summary summary;
  std::vector<Module> modules;
  std::vector<Function> functions;
  std::vector<Location> locations;
  std::vector<StackNode> stacks;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<LabelSet> label_sets;
  std::vector<Sample> samples;  // in time order within a thread
  std::vector<Span> spans;
  bool operator==(const Profile&) const = default;
};

}  // namespace prof
