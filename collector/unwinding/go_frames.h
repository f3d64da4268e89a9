#pragma once

#include <optional>

#include "collector/elf/go_table.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/frame_state.h"

namespace prof::unwinding {

class Stepper;
struct FrameSite;

// Nothing for an address outside Go code. Pass a return address less one.
std::optional<FrameRule> go_rule(const elf::GoTable& table, ElfAddress address, bool is_return_address);

// Leaves a function such as asmcgocall or systemstack, which runs its callee on the thread's own stack, for
// its caller on the goroutine's.
bool step_over_go_switch(Stepper& stepper, FrameState& state, const FrameSite& site);

}  // namespace prof::unwinding
