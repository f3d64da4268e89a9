#pragma once

#include <string_view>

#include "collector/profile/profile.h"

namespace prof::symbols {

// Takes apart the names that V8, CPython, .NET and HotSpot give their code, so that all tiers of a function
// have one name and paths stay out of it. Any other name only loses a clone suffix or a Rust hash.
Function parse_runtime_name(std::string_view text);

}  // namespace prof::symbols
