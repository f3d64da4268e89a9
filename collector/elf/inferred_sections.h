#pragma once

#include <vector>

#include "collector/elf/elf_file.h"

namespace prof::elf {

// Stand-ins for the sections of a file without section headers, from what the loader reads: .dynsym, .dynstr,
// .rela.plt, .rela.dyn, and a .text for each segment of code. They have no handle.
std::vector<ElfSection> infer_sections(const ElfFile& file);

}  // namespace prof::elf
