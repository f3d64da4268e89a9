#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// For each module whose unnamed code is a large part of the profile, the flag or package that would name it.
std::vector<std::string> naming_hints(const Profile& profile);

}  // namespace prof::analysis
