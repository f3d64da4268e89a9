#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "collector/profile/profile.h"

namespace prof::inline profile {

struct ReadOptions {
  // How long to wait for a writer to finish. Symbolizing a large program's last addresses takes seconds.
  std::chrono::milliseconds patience = std::chrono::seconds(10);
  bool quiet = false;           // no word on stderr about waiting or damage
  bool shows_warnings = false;  // the caller shows summary.warnings, so no word about damage
};

// Reads a .prof file. One that is cut, damaged or still being written is read up to its last whole chunk:
// then summary.finished is false and summary.warnings says what happened. Throws Error, naming the file,
// if it cannot be read, is not a profile or is of a newer version.
//
// Every id in the result is in range. Only these may be kNone: a function's or location's module, a
// node's or process's parent, a sample's labels.
Profile read_profile(const std::string& path, const ReadOptions& options = {});

// The same for bytes in memory; `name` is for messages.
Profile parse_profile(std::string_view bytes, const std::string& name);

}  // namespace prof::inline profile
