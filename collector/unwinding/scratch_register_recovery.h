#pragma once

#include <cstdint>
#include <optional>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// Assembly may keep its frame's address in a register that calls do not preserve, if it calls only its own
// helpers. This gives what the register will hold once the interrupted frame and its callers, `frames` in
// all, have returned.
std::optional<uint64_t> recover_scratch_register(Stepper& stepper, FrameState state, size_t frames,
                                                 unsigned number);

}  // namespace prof::unwinding
