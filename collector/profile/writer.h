#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"
#include "collector/profile/row_queue.h"

namespace prof::inline profile {

// Appends a recording to a .prof file (docs/format.md). Any thread may call any method. Nothing is kept once
// it is flushed. Times and weights are rounded to microseconds.
class ProfileWriter : public RowQueue {
 public:
  // What a flush does when the file is a pipe or a device that is not ready.
  enum class SlowReader { wait, buffer };

  // Takes flock(LOCK_EX), which tells readers to wait, and writes the header. `file` must be empty.
  explicit ProfileWriter(Descriptor file, SlowReader slow_reader = SlowReader::wait);
  // Without finish(), the file reads as cut at the last flush.
  ~ProfileWriter();
  ProfileWriter(const ProfileWriter&) = delete;
  ProfileWriter& operator=(const ProfileWriter&) = delete;

  // Writes what is queued, if anything.
  void flush();
  // Flushes, marks the file as finished and unlocks it, but goes on. After the next flush that writes
  // anything, the file reads as unfinished again, though readers no longer wait for it.
  void publish();
  // Flushes, marks the file as finished, unlocks and closes it. Later calls do nothing. What is buffered is
  // awaited as by BackgroundWriter::wait_for_reader.
  void finish(const std::function<bool()>& hurried = {});

  // The cause of the first failed write, such as "No space left on device". Nothing is written after it.
  std::optional<std::string> error() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether a ProfileWriter may yet append to the file, even one that it has published.
bool is_held_by_writer(const Descriptor& file);

// Replaces `path` only if all goes well, and throws Error otherwise. Keeps summary.finished as it is.
void write_profile(const Profile& profile, const std::string& path);

}  // namespace prof::inline profile
