#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/capture/capture.h"
#include "collector/recording/output/file_sink.h"
#include "collector/recording/output/segment_folder.h"
#include "collector/recording/output/segment_schedule.h"
#include "collector/recording/settings.h"

namespace prof::recording {

// Where a recording itself is kept: in the destination's file, in a folder, or nowhere.
class Storage {
 public:
  // Throws Error if the folder cannot be used.
  Storage(Destination& destination, const RecordSettings& settings, const capture::FirstProcess& first);

  std::optional<Subscription> subscription();
  // The program runs: from now on the recording is never deleted.
  void begin();

  // These tell readers whether to wait: see ProfileWriter.
  void follow_first_process();
  void expect_end();
  // All so far has been written as complete, so the recording can take its name.
  void commit();

  std::optional<std::string> failure() const;
  // Whether the recording has lost its purpose. One that serves others, or rotates, has not.
  bool ends_recording() const { return !outlives_failure_ && failure(); }
  // A line for the user, when one that goes on has met a new failure or got over it.
  std::optional<std::string> take_notice();

  // Once the output thread has stopped. Takes and returns what went wrong, if anything, as a line for the
  // user.
  std::optional<std::string> finish(const std::function<bool()>& hurried, std::optional<std::string> earlier);

  // After that: the regular file that holds the whole recording, or else the folder of its segments.
  struct Result {
    std::string file;
    std::string folder;
    uint64_t segments = 0;
  };
  Result result() const;

 private:
  Destination& destination_;
  FolderSettings folder_settings_;
  bool wall_;
  bool outlives_failure_;
  pid_t first_pid_;
  std::shared_ptr<FileSink> file_;
  std::optional<SegmentFolder> folder_;
  std::optional<std::string> told_;
};

}  // namespace prof::recording
