#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "collector/base/regular_file.h"
#include "collector/profile/streamed_profile.h"

namespace prof::inline profile {

struct ReadOptions {
  // How long to wait for a writer whose program has ended. Symbolizing a large program's last addresses takes
  // seconds.
  std::chrono::milliseconds patience = std::chrono::seconds(10);
  bool quiet = false;           // no word on stderr about waiting or damage
  bool shows_warnings = false;  // the caller shows summary.warnings, so no word about damage
};

// Reads a .prof file. One that is cut, damaged or still being written is read up to its last whole chunk:
// then summary.finished is false and summary.warnings says what happened, as it does for one that is growing.
// Throws Error, naming the file, if it cannot be read, is not a profile or is of a newer version.
//
// Every id in the result is in range. Only these may be kNone: a function's or location's module, a
// node's or process's parent, a sample's labels.
Profile read_profile(const std::string& path, const ReadOptions& options = {});

// The same, but the samples stay in the file, which stays open.
StreamedProfile stream_profile(const std::string& path, const ReadOptions& options = {});

// A profile with the file that it was read from. Its rows are the file's: name_folded_frames has not added
// any.
struct ProfileFile {
  Profile profile;
  std::string path;
  FileStamp stamp;  // from before the reading
  std::string bytes;
  size_t whole_bytes = 0;  // the header and the chunks that were read
};

ProfileFile read_profile_file(const std::string& path, const ReadOptions& options = {});

// The same for bytes in memory; `name` is for messages.
Profile parse_profile(std::string_view bytes, const std::string& name);

}  // namespace prof::inline profile
