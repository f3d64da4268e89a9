#pragma once

#include <string>

#include "collector/base/descriptor.h"
#include "collector/elf/jitdump.h"
#include "collector/unwinding/generated/registered_frames.h"

namespace prof::unwinding {

// Follows the unwind information in a jitdump as the file grows.
class JitdumpFrames {
 public:
  explicit JitdumpFrames(Descriptor file) : file_(std::move(file)) {}

  // Adds what is new, up to 16 MB of the file at a time.
  void poll(RegisteredFrames& frames);

 private:
  void take(const elf::JitdumpRecord& record, RegisteredFrames& frames);

  Descriptor file_;
  uint64_t offset_ = 0;
  elf::JitdumpSplitter splitter_;
  std::string next_frames_;  // those of the next load
};

}  // namespace prof::unwinding
