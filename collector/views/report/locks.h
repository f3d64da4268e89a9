#pragma once

#include <string>

#include "collector/views/report/views.h"

namespace prof::views {

// A sentence on the line that waited longest for a lock. It is empty unless waits for locks are a large part
// of the time that was not idle.
std::string lock_notice(const ViewContext& view);

}  // namespace prof::views
