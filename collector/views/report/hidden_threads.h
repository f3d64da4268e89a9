#pragma once

#include <string>

#include "collector/analysis/selection.h"
#include "collector/profile/streamed_profile.h"

namespace prof::views {

// What --hide-idle leaves out of the selection, in sentences that are not yet made safe.
std::string hidden_threads_text(ProfileSource source, const analysis::Selection& selection);

}  // namespace prof::views
