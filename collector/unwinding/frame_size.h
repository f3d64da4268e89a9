#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "collector/elf/code_view.h"

namespace prof::unwinding {

// The frame pointer less the stack pointer at `pc`, found by following every path from the function's start.
// Nothing if the paths disagree or one of them moves the stack pointer by a computed amount.
std::optional<int64_t> fixed_frame_size(elf::CodeView& code, elf::ElfRange function, uint64_t pc,
                                        bool interrupted);

// Where a function may pass control by a jump: to its cold part, or by a tail call.
struct FunctionExits {
  std::vector<uint64_t> destinations;
  bool through_pointer = false;  // or the function could not be read to its end
};
// `is_frameless` says so of an address, where unwind information tells.
FunctionExits find_exits(elf::CodeView& code, elf::ElfRange function,
                         const std::function<bool(uint64_t)>& is_frameless);

// Whether a function may pass control to `target` by a jump.
enum class TailCall : uint8_t { never, perhaps, directly };
TailCall tail_call_to(elf::CodeView& code, elf::ElfRange function, uint64_t target);

}  // namespace prof::unwinding
