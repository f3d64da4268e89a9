#pragma once

#include "collector/base/descriptor.h"
#include "collector/capture/recorded_thread.h"

namespace prof {

// Hears what a Recorder reads. A process starts before its threads, and ends after them. A sample comes after
// every event that was written before it, and possibly after later ones.
class RecordingObserver {
 public:
  virtual ~RecordingObserver() = default;

  // `forked_from` has started, and may have ended.
  virtual void on_process_start(RecordedProcess& process, const RecordedProcess* forked_from) = 0;
  virtual void on_process_end(RecordedProcess& process) = 0;
  virtual void on_thread_start(RecordedThread& thread) = 0;
  // `last_weight_ns` is to be added to the weights of its last samples, and may be negative.
  virtual void on_thread_end(RecordedThread& thread, int64_t last_weight_ns) = 0;

  // Any kind of descriptor. It comes before the load that names it.
  virtual void on_module_file(Descriptor file) = 0;
  virtual void on_module_load(RecordedProcess& process, const ModuleLoaded& module) = 0;
  virtual void on_module_unload(RecordedProcess& process, int64_t time_ns, const ModuleUnloaded& range) = 0;

  virtual void on_span(RecordedThread& thread, int64_t time_ns, SpanEdge edge) = 0;
  // The thread's stack image is that of the sample. Paused and lost samples do not come here, but thinned
  // ones do.
  virtual void on_sample(RecordedThread& thread, const ParsedSample& sample, SampleWeight weight) = 0;
};

}  // namespace prof
