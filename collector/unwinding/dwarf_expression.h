#pragma once

#include <elfutils/libdw.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "collector/unwinding/frame_state.h"

namespace prof::unwinding {

using DwarfExpression = std::vector<Dwarf_Op>;

// A row of unwind information in its general form. Each expression yields a value; a register without one
// keeps its value if calls preserve it.
struct ExpressionRule {
  DwarfExpression cfa;
  std::array<DwarfExpression, kRegisterCount> registers;
};

// Nothing if it needs a register or memory that the state lacks, or an operation that unwind information has
// no use for. There are no branches, so it takes time in proportion to its length.
std::optional<uint64_t> evaluate(const DwarfExpression& expression, FrameState& state, uint64_t cfa);

}  // namespace prof::unwinding
