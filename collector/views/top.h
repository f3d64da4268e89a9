#pragma once

#include <cstddef>
#include <string>

#include "collector/views/report.h"

namespace prof::views {

// One screen of `prof top`: the figures, and as many of the hottest functions as fit in `lines`, or with 0 as
// the options say.
std::string top_screen(const Profile& profile, ReportOptions options, Terminal terminal, size_t lines);

}  // namespace prof::views
