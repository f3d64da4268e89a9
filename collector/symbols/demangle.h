#pragma once

#include <string_view>

#include "collector/profile/profile.h"

namespace prof::symbols {

// It decides whether a dot in a symbol is the compiler's or part of the name.
enum class Language : uint8_t {
  c_family,  // C, C++, Rust and others in which "main.cold" is a part of main
  go,        // "main.cold" is a function of package main
  gccgo,     // "main.cold" is one too, and "main.work.cold" is a part of main.work
  unknown,   // a suffix is the compiler's only if it is numbered, or the symbol is mangled
};

// Drops what a compiler appends to a function's name: ".cold", ".isra.0", ".llvm.123", Go's ".abi0" and so
// on.
std::string_view without_clone_suffix(std::string_view symbol, Language language = Language::c_family);

// The symbol that a clone was made from, or else the symbol itself. It keeps the suffixes that tell static
// functions of one name apart, such as ".lto_priv.1".
std::string_view clone_source(std::string_view symbol, Language language);

// Drops the number that gcc gives a nested function: "inner" for "inner.2".
std::string_view without_nested_number(std::string_view symbol);

// Whether the symbol's form alone shows it to be of C++, Rust, D, Swift or a Fortran module.
bool is_mangled(std::string_view symbol);

// Fills in the name and signature of such a symbol, unless it is Swift's. Any other symbol is its own name.
Function demangle(std::string_view symbol);

}  // namespace prof::symbols
