#pragma once

#include <vector>

#include "collector/unwinding/cfi_section.h"
#include "collector/unwinding/dwarf_expression.h"
#include "collector/unwinding/frame_rule.h"

namespace prof {

// The section's rule for an address, of kind `none` if it has none. A rule of kind `expressions` refers to
// an element that this appends to `expressions`.
FrameRule decode_cfi(const CfiSection& section, ElfAddress address, std::vector<ExpressionRule>& expressions);

}  // namespace prof
