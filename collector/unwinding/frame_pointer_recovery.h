#pragma once

#include <cstdint>
#include <optional>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// Finds the frame pointer of a frame in an ELF module whose rule needs it, when no register or callee has
// kept it, as in a waiting thread. Nothing unless the code and the stack leave no doubt.
std::optional<uint64_t> recover_frame_pointer(Stepper& stepper, const FrameState& state,
                                              const FrameSite& site);

}  // namespace prof::unwinding
