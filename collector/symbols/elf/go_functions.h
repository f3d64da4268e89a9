#pragma once

#include <string_view>

#include "collector/symbols/elf/elf_file.h"

namespace prof {

// The name that the Go runtime's own table (Go 1.18 or later), which survives stripping, gives to the
// function at the address. Empty if there is none.
std::string_view go_function_at(const ElfFile& file, uint64_t address);

// Drops what the toolchain appends to a symbol of a Go program. Go's own names hold dots, so "main.part"
// stays.
std::string_view without_go_suffix(std::string_view symbol);

}  // namespace prof
