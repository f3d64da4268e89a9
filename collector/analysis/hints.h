#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// For each module whose unnamed code is a large part of the profile, why it has no names and what would give
// them. None asks for a flag that the profile shows to have been given.
std::vector<std::string> naming_hints(const Profile& profile);

// Why the function's code has no lines, and what would give them.
std::string why_no_lines(const Profile& profile, const Function& function);

}  // namespace prof::analysis
