#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "collector/profile/writer.h"
#include "collector/recording/output/destination.h"
#include "collector/recording/output/sink.h"

namespace prof::recording {

// The one file of a recording. Only the methods of a Sink are for the output thread.
class FileSink final : public Sink {
 public:
  explicit FileSink(Destination& destination);

  void write(const SegmentStart& start, Chunk chunk, Stage stage) override;
  void abandon(const char* cause) override;

  ProfileWriter& writer() { return writer_; }
  // Once the output thread has stopped. It writes the last chunk, for which a pipe's reader is awaited.
  void finish(const std::function<bool()>& hurried);
  // As a line for the user.
  std::optional<std::string> failure() const;

 private:
  std::string name_;
  ProfileWriter writer_;
  Chunk last_chunk_;
  mutable std::mutex mutex_;
  bool is_abandoned_ = false;
  std::string cause_;  // empty if there was no memory for it
};

}  // namespace prof::recording
