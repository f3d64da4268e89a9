#pragma once

#include <variant>

#include "collector/symbols/elf/elf_file.h"
#include "collector/symbols/range_index.h"

namespace prof {

using FrameExtents = RangeIndex<std::monostate>;

// Where each function starts and ends according to .eh_frame, which survives stripping.
FrameExtents read_frame_extents(const ElfFile& file);

}  // namespace prof
