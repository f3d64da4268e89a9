// Builds small programs with the real toolchains, and names addresses in them.
#pragma once

#include <string>
#include <vector>

#include "collector/symbols/module_symbols.h"
#include "tests/support/files.h"
#include "tests/support/skip.h"

namespace prof::test {

// Runs a shell script in the folder, with $SOURCES set to tests/symbols/sources. Returns its output, and
// throws if it fails.
std::string run_script(const TempFolder& folder, const std::string& script);

std::unique_ptr<symbols::ModuleSymbols> open_symbols(const std::string& path,
                                                     const symbols::SymbolOptions& options = {});

// According to nm.
uint64_t address_of_symbol(const TempFolder& folder, const std::string& file, const std::string& symbol);

// "outer file:line; inlined file:line", with the base names of the files.
std::string describe(const symbols::SymbolizedFrames& frames);

// The line of sources/inlined.cpp that has the comment.
uint32_t inlined_source_line(const std::string& comment);
// What describe gives for the address that sources/inlined.cpp prints.
std::string inlined_chain();

}  // namespace prof::test
