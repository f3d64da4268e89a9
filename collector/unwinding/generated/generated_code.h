#pragma once

#include <mutex>
#include <optional>

#include "collector/base/clock.h"
#include "collector/unwinding/generated/code_copy.h"
#include "collector/unwinding/generated/gdb_frames.h"
#include "collector/unwinding/generated/jitdump_frames.h"
#include "collector/unwinding/generated/registered_frames.h"

namespace prof::unwinding {

// What is known of one process's generated code. Nothing is read until a frame needs it.
class GeneratedCode {
 public:
  // Walks on several threads hold this while they use the rest.
  std::mutex& mutex() { return mutex_; }

  // What the process gives __register_frame goes here.
  RegisteredFrames& registered() { return registered_; }
  void set_jitdump(Descriptor file) { jitdump_.emplace(std::move(file)); }

  // What was read before a sample was taken has to be read again for it.
  void catch_up_with(int64_t time_ns) {
    if (time_ns < fresh_since_ns_) return;
    fresh_since_ns_ = monotonic_now_ns();
    instructions_.expire();
    is_polled_ = false;
  }

  // Null unless the process has given unwind information for the address, in any of the three ways.
  FrameTable* table_for(uint64_t address, int64_t time_ns, const AddressSpace& space,
                        const CodeReader& read) {
    if (!std::exchange(is_polled_, true)) {
      if (jitdump_) jitdump_->poll(registered_);
      gdb_.poll(space, read, registered_);
    }
    return registered_.find(address, time_ns);
  }

  CodeCopy& instructions() { return instructions_; }

 private:
  std::mutex mutex_;
  RegisteredFrames registered_;
  std::optional<JitdumpFrames> jitdump_;
  GdbFrames gdb_;
  int64_t fresh_since_ns_ = 0;
  bool is_polled_ = false;
  CodeCopy instructions_;
};

}  // namespace prof::unwinding
