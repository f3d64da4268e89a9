#pragma once

#include <string_view>

#include "collector/profile/profile.h"

namespace prof::symbols {

// It decides whether a dot in a symbol is the compiler's or part of the name.
enum class Language : uint8_t {
  c_family,  // C, C++, Rust and others in which "main.cold" is a part of main
  go,        // "main.cold" is a function of package main
  unknown,   // a suffix is the compiler's only if it is numbered, or the symbol is mangled
};

// Drops what a compiler appends to a function's name: ".cold", ".isra.0", ".llvm.123", Go's ".abi0" and so
// on.
std::string_view without_clone_suffix(std::string_view symbol, Language language = Language::c_family);

// The symbol that a clone was made from, or else the symbol itself. It keeps the suffixes that tell static
// functions of one name apart, such as ".lto_priv.1".
std::string_view clone_source(std::string_view symbol, Language language);

// Whether the symbol has the prefix of a C++ or Rust one.
bool is_mangled(std::string_view symbol);

// Fills in the name and signature of a C++ or Rust symbol. Any other symbol is its own name.
Function demangle(std::string_view symbol);

}  // namespace prof::symbols
