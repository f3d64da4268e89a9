#pragma once

#include <string_view>

#include "collector/symbols/names.h"

namespace prof {

// Drops what a compiler appends to the name of a copy or a part of a function: ".cold", ".isra.0" and so on.
std::string_view without_clone_suffix(std::string_view symbol);

// Whether the symbol has the prefix of a C++ or Rust one.
bool is_mangled(std::string_view symbol);

// Fills in the name and signature of a C++ or Rust symbol. Any other symbol is its own name.
FunctionName demangle(std::string_view symbol);

}  // namespace prof
