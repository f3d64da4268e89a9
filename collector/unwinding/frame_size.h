#pragma once

#include <cstdint>
#include <optional>

#include "collector/elf/code_view.h"

namespace prof::unwinding {

// The frame pointer less the stack pointer at `pc`, found by following every path from the function's start.
// Nothing if the paths disagree or one of them moves the stack pointer by a computed amount.
std::optional<int64_t> fixed_frame_size(elf::CodeView& code, elf::ElfRange function, uint64_t pc,
                                        bool interrupted);

// Whether a function may pass control to `target` by a jump.
enum class TailCall : uint8_t { never, perhaps, directly };
TailCall tail_call_to(elf::CodeView& code, elf::ElfRange function, uint64_t target);

}  // namespace prof::unwinding
