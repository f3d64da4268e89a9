#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "collector/recording/output/sink.h"

namespace prof::recording {

// Makes the folder, with its parents, unless it exists. Throws Error.
void make_folder(const std::string& path);

// A folder that takes a file for each segment. A segment that fails is left as far as it got, and the next is
// tried all the same. Any thread may call any method.
class SegmentFolder {
 public:
  // `keep` is the number of this program's finished files to leave, those of earlier runs included; 0 for
  // all. Throws Error if the folder cannot be made.
  SegmentFolder(const std::string& path, std::string program, pid_t pid, uint32_t keep);

  // It must not outlive the folder.
  std::shared_ptr<Sink> next_sink();
  // The program runs. A segment that ends before this is removed.
  void begin();

  struct Status {
    uint64_t finished = 0;
    std::string last_finished;           // its path
    std::optional<std::string> failure;  // a line for the user, unless a later segment has been finished
  };
  Status status() const;

 private:
  class File;

  void note_finished(const std::string& name);
  void note_failure(const std::string& cause);
  void remove_oldest() const;

  std::string name_;  // as the user gave it
  std::string path_;  // absolute
  std::string program_;
  pid_t pid_;
  uint32_t keep_;
  std::atomic<bool> has_begun_ = false;
  mutable std::mutex mutex_;
  Status status_;
};

}  // namespace prof::recording
