#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// For each process, its title, or else its command cut down to what it works on and to what tells it from the
// other runs of its program: "cc1plus parser.cpp", "unit_test --gtest_filter=Io.Read". Commands that differ
// only in temporary files have one label. A label is safe text of at most kWidestCommandLabel columns.
std::vector<std::string> command_labels(const Profile& profile);
inline constexpr size_t kWidestCommandLabel = 100;

// For each thread, its name. A main thread that is only named after its program gets the label of its
// process, if the program ran more than once.
std::vector<std::string> thread_labels(const Profile& profile);

}  // namespace prof::analysis
