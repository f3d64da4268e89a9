#pragma once

#include <vector>

#include "collector/elf/call_frames.h"
#include "collector/unwinding/dwarf_expression.h"
#include "collector/unwinding/frame_rule.h"

namespace prof::unwinding {

// The section's rule for an address, of kind `none` if it has none or is null. A rule of kind `expressions`
// refers to an element that this appends to `expressions`.
FrameRule decode_cfi(Dwarf_CFI* section, ElfAddress address, std::vector<ExpressionRule>& expressions);

}  // namespace prof::unwinding
