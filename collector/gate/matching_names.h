// Names that stay the same from one build of a program to the next.
#pragma once

#include <string>
#include <string_view>

#include "collector/profile/profile.h"

namespace prof {

// Drops what a compiler appends to its copies and pieces of a function: ".isra.0", " [clone .cold]",
// ".llvm.1234", a Rust hash.
std::string without_clone_suffixes(std::string_view name);

// Puts `stand_in` for each outermost list of template arguments.
std::string without_template_arguments(std::string_view name, std::string_view stand_in = "");

// The one name for all of a module's unnamed code, whose offsets mean nothing in another build. It leaves
// out a program's file name and a library's version, which often differ between the builds.
std::string unnamed_code_name(const Module& module);

}  // namespace prof
