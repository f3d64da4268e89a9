// What a Capture hands out. Times are CLOCK_MONOTONIC, also those within a Process or a Thread.
#pragma once

#include <memory>
#include <variant>

#include "collector/base/descriptor.h"
#include "collector/capture/free_reader.h"
#include "collector/capture/record_parser.h"

namespace prof::capture {

struct ProcessStarted {
  Process process;
  ProcessId forked_from = kNone;      // which may have ended
  std::shared_ptr<FreeReader> frees;  // null unless its heap may be recorded
};

// It has a new title, or its status has been learnt after its end. That is the only event of a program that
// ran unprofiled.
struct ProcessRevised {
  Process process;
};

struct ProcessEnded {
  Process process;
};

struct MemoryRead {
  uint64_t resident_bytes = 0;
};

struct ThreadStarted {
  Thread thread;
  int64_t start_up_cpu_ns = 0;  // for a process's first thread: used before sampling began
};

struct ThreadRenamed {
  Thread thread;
};

struct ThreadEnded {
  Thread thread;
  int64_t last_weight_ns = 0;  // to be added to the weights of its last samples; may be negative
  int64_t used_cpu_ns = 0;
  int64_t end_cpu_ns = 0;  // its CPU clock; 0 if unknown
};

// It comes before the ModuleLoaded that names it, and may be any kind of descriptor.
struct ModuleFileSent {
  Descriptor file;
  // From a process with other mounts than ours: the file's folder, and its /usr/lib/debug.
  Descriptor folder;
  Descriptor system_debug;
};

// A process starts before its threads, and ends after them.
struct Event {
  std::variant<ProcessStarted, ProcessRevised, ProcessEnded, ThreadStarted, ThreadRenamed, ThreadEnded,
               ModuleFileSent, ModuleLoaded, ModuleUnloaded, SpanEdge, FramesRegistered, MemoryRead>
      what;
  int64_t time_ns = 0;
  ProcessId process = kNone;
  ThreadId thread = kNone;
  pid_t proc_id = 0;  // as in CapturedProcess
};

using Events = std::vector<Event>;

}  // namespace prof::capture
