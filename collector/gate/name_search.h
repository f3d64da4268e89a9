// Finds the functions that a budget names.
#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

// For each function, whether `pattern` is its name, its signature or its name without template
// arguments, or matches by the wildcard '*'. Part of a name is not enough: a budget for `parse` must not
// quietly move to `parse_options` once `parse` is renamed.
std::vector<bool> functions_named(const Profile& profile, const std::string& pattern);

}  // namespace prof::gate
