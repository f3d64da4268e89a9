// Reads a thread from outside, without signalling or stopping it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/capture/thread_status.h"
#include "collector/unwinding/snapshot.h"
#include "preload/shared/region.h"
#include "preload/shared/thread_data.h"

namespace prof::recording {

// What /proc/PID/task/TID/syscall tells of a blocked thread.
struct BlockedAt {
  long system_call = -1;  // negative in a page fault, or when stopped
  uint64_t first_argument = 0;
  uint64_t sp = 0;
  uint64_t pc = 0;
};

// Nothing for a thread that runs or has ended.
std::optional<BlockedAt> parse_blocked_at(std::string_view line);

struct BlockedThread {
  long system_call = -1;
  uint64_t first_argument = 0;
  unwinding::Snapshot snapshot;  // its stack is in the buffer given to the reader
  std::string labels;            // the thread's own, for parse_labels
  int64_t further_words = 0;     // that were read later, as from other stacks one by one

  // A copy of this size would have taken as long.
  int64_t cost_in_bytes() const;
};

// What prof.h keeps for a whole process. Other threads change it while one sleeps.
struct ProcessMarks {
  std::string labels;
  bool paused = false;
};

class ThreadReader {
 public:
  enum class Status : uint8_t { blocked, running, refused, gone };

  // Keeping files open makes a poll several times cheaper, for up to two descriptors.
  ThreadReader(const capture::ThreadAddress& thread, const shared::ThreadSlot& slot, bool keep_files_open);

  const capture::ThreadAddress& address() const { return thread_; }
  std::optional<capture::SchedulerCounts> counts();

  // Takes counts read just before, and discards the reading if the thread has run since.
  Status read_blocked(const capture::SchedulerCounts& before, std::vector<std::byte>& buffer,
                      BlockedThread& blocked);

  // Once that snapshot has been unwound: whether the further words are from the same wait.
  bool stood_still(const capture::SchedulerCounts& before, const BlockedThread& blocked) {
    return blocked.further_words == 0 || counts() == before;
  }
  ProcessMarks read_process_marks() const;
  // Nothing for a thread without a slot.
  std::optional<shared::ThreadIdentity> read_identity() const;

 private:
  Status read_position(BlockedAt& at);
  bool read_stack(uint64_t sp, std::vector<std::byte>& buffer, unwinding::Snapshot& snapshot) const;
  std::string read_labels(uint64_t table) const;

  capture::ThreadAddress thread_;
  uint64_t stack_low_;
  uint64_t stack_top_;
  uint64_t thread_data_;
  uint64_t process_labels_;
  uint64_t process_paused_;
  bool keep_files_open_;
  Descriptor schedstat_;
  Descriptor syscall_;
};

// Why the kernel refuses such reads, and what to do about it.
std::string explain_refused_reading();

}  // namespace prof::recording
