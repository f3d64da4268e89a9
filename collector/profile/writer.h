#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "collector/base/descriptor.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// Appends a recording to a .prof file (docs/format.md). Any thread may call any method. put and append
// only queue: they never wait for the disk or for a flush on another thread. Nothing is kept once it is
// flushed. Times and weights are rounded to microseconds.
class ProfileWriter {
 public:
  // What a flush does when the file is a pipe or a device that is not ready.
  enum class SlowReader { wait, buffer };

  // Takes flock(LOCK_EX), which tells readers to wait, and writes the header. `file` must be empty.
  explicit ProfileWriter(Descriptor file, SlowReader slow_reader = SlowReader::wait);
  // Without finish(), the file reads as cut at the last flush.
  ~ProfileWriter();
  ProfileWriter(const ProfileWriter&) = delete;
  ProfileWriter& operator=(const ProfileWriter&) = delete;

  // Defines or replaces a Metric, Module, Function, Location, Process, Thread or LabelSet. Count ids up from
  // 0 in each table. A row may be referred to before it is defined; if it never is, the reader makes a
  // placeholder. The metrics must come before the first flush.
  using Row = std::variant<Metric, Module, Function, Location, Process, Thread, LabelSet>;
  void put(uint32_t id, Row row);

  // Nodes are numbered from 0 in the order appended. A node comes before its children and its samples.
  StackId append(StackNode node);
  // In any order: the reader sorts by time.
  void append(const Sample& sample);
  void append(Span span);

  // Its `finished` is ignored.
  void set_summary(Summary summary);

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
