#pragma once

#include <string>

#include "collector/base/terminal.h"
#include "collector/profile/streamed_profile.h"

namespace prof::views {

// What `prof record` says on stderr when the program has ended: how far the profile at `path` can be
// trusted, a warning for each unprofiled program (an annotation under GitHub Actions), the hottest
// functions and where to look next.
std::string summary_text(ProfileSource source, const std::string& path, Terminal terminal);

}  // namespace prof::views
