#pragma once

#include <cstdint>
#include <string_view>

namespace prof::symbols {

// The languages whose symbols look like those of C.
enum class SourceLanguage : uint8_t { unknown, c_family, ada, fortran, go, modula2, objc };

// By the file's extension.
SourceLanguage language_of_source(std::string_view path);

}  // namespace prof::symbols
