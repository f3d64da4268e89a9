// Finds the functions that a budget names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

// For each function, whether `pattern` is its name, its signature or its name without template
// arguments, or matches by the wildcard '*'. Part of a name is not enough: a budget for `parse` must not
// quietly move to `parse_options` once `parse` is renamed.
std::vector<bool> functions_named(const Profile& profile, const std::string& pattern);

// A few of `names` that the user may have meant, likeliest first.
std::vector<std::string> near_names(const std::vector<std::string>& names, std::string_view wanted);

}  // namespace prof::gate
