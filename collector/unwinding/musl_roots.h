#pragma once

#include <cstdint>

#include "collector/elf/code_view.h"
#include "collector/elf/elf_file.h"

namespace prof::unwinding {

// Whether a return address lies in one of musl's functions that call main or a thread's routine, and then
// exit. They have no unwind information, no name, and no return for the analysis of instructions to find.
bool is_musl_root(const elf::ElfFile& file, elf::CodeView& code, uint64_t return_address);

}  // namespace prof::unwinding
