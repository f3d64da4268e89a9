// Builds small programs with the real toolchains, and names addresses in them.
#pragma once

#include <set>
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

// The bytes of an ELF file, as sstrip leaves its header.
std::string without_section_headers(std::string bytes);

// According to nm.
uint64_t address_of_symbol(const TempFolder& folder, const std::string& file, const std::string& symbol);

// "outer file:line; inlined file:line", with the base names of the files.
std::string describe(const symbols::SymbolizedFrames& frames);

// Assembly for a source file of 16-byte functions. Each is "SYMBOL MARK", where the mark is a unique name for
// its address, after a third word such as ".globl" if it is not static.
std::string assembly_of(const std::string& source, const std::vector<std::string>& functions);

// The frames at each byte of the file's .text.
std::vector<symbols::SymbolizedFrames> frames_of_all_code(symbols::ModuleSymbols& symbols,
                                                          const std::string& path);

// Each distinct chain of names there, such as "outer;inlined". Unnamed code is left out.
std::set<std::string> chains_in(const std::string& path);

// The line of sources/inlined.cpp that has the comment.
uint32_t inlined_source_line(const std::string& comment);
// What describe gives for the address that sources/inlined.cpp prints.
std::string inlined_chain();

}  // namespace prof::test
