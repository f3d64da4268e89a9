// Call frame information, which tells how to unwind each function and, in a stripped file, where it lies.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <variant>

#include "collector/elf/elf_file.h"
#include "collector/elf/range_index.h"

namespace prof::elf {

// Null if the file has none, or it is damaged or too large. The file must outlive the second one's result.
std::shared_ptr<Dwarf_CFI> open_eh_frame(const ElfFile& file);
std::shared_ptr<Dwarf_CFI> open_debug_frame(const ElfFile& file);

using FunctionExtents = RangeIndex<std::monostate>;

// Where each function starts and ends according to .eh_frame.
FunctionExtents read_function_extents(const ElfFile& file);

}  // namespace prof::elf
