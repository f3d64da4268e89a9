#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"
#include "collector/profile/file/locks.h"
#include "collector/profile/row_queue.h"

namespace prof::inline profile {

// Appends a recording to a .prof file (docs/format.md). Any thread may call any method. Nothing is kept once
// it is flushed. Times and weights are rounded to microseconds.
class ProfileWriter : public RowQueue {
 public:
  // What a flush does when the file is a pipe or a device that is not ready.
  enum class SlowReader { wait, buffer };

  // Locks the file, which tells readers to wait, and writes the header. `file` must be empty.
  explicit ProfileWriter(Descriptor file, SlowReader slow_reader = SlowReader::wait);
  // Without finish(), the file reads as cut at the last flush.
  ~ProfileWriter();
  ProfileWriter(const ProfileWriter&) = delete;
  ProfileWriter& operator=(const ProfileWriter&) = delete;

  // Readers do not wait while this process runs, but do from its end until the file is finished or published.
  // 0 says that no end is in sight. This and the next never wait for a write.
  void follow(pid_t pid);
  // Readers wait, since the file is about to be finished.
  void expect_end();

  // Writes what is queued, if anything.
  void flush();
  // Flushes and marks the file as finished, but goes on, as after follow(0). After the next flush that writes
  // anything, the file reads as unfinished again.
  void publish();
  // Flushes, marks the file as finished, unlocks and closes it. Later calls do nothing. What is buffered is
  // awaited as by BackgroundWriter::wait_for_reader.
  void finish(const std::function<bool()>& hurried = {});

  // The same for a ready-made chunk, in place of the queue. Its `finished` is ignored.
  void flush(Chunk chunk);
  void publish(Chunk chunk);
  void finish(Chunk chunk, const std::function<bool()>& hurried = {});

  // The cause of the first failed write, such as "No space left on device". Nothing is written after it.
  std::optional<std::string> error() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Replaces `path` only if all goes well, and throws Error otherwise. Keeps summary.finished as it is.
void write_profile(const Profile& profile, const std::string& path);

}  // namespace prof::inline profile
