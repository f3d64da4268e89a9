// Finds what the user meant by a name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// Whether the pattern is a part of the name or, if it holds the wildcard '*', all of it.
bool matches_loosely(std::string_view name, std::string_view pattern);

// For each function, whether it matches by the first of these rules that takes any:
//   - The pattern is its name or signature. A script's file, as in "job.py", stands for all of its functions,
//     and "job.py:9" for those that start there.
//   - It is the short name that a report shows, in which "..." may stand for "…".
//   - It is the name of its template, with or without "<…>".
//   - It matches loosely, with or without the template arguments. "…" is then a wildcard.
std::vector<bool> match_functions(const Profile& profile, std::string_view pattern);

// Such as "; did you mean 'parse' or 'print'?", with the likeliest first. Empty if no name is near.
std::string did_you_mean(const std::vector<std::string>& names, std::string_view wanted);

}  // namespace prof::analysis
