#pragma once

#include <optional>
#include <string>

namespace prof::symbols {

// The type of libiberty's callback demanglers.
using Demangler = int (*)(const char* symbol, int options, void (*output)(const char*, size_t, void*), void*);

// Nothing if the demangler refuses the symbol, or takes too much time or space over it: through
// back-references, a hundred characters can stand for gigabytes of text or hours of silent work.
std::optional<std::string> run_demangler(Demangler demangler, const std::string& symbol, int options);

// The same for a demangler that returns its text from malloc.
std::optional<std::string> run_demangler(char* (*demangler)(const char*, int), std::string symbol,
                                         int options);

}  // namespace prof::symbols
