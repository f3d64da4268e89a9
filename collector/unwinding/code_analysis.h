// Rules for code that has no unwind information. The instructions from an address to the function's return
// say where the return address and the saved registers are now, since they are about to fetch them.
#pragma once

#include <cstdint>

#include "collector/elf/code_view.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/symbolic_machine.h"

namespace prof::unwinding {

// Searches the paths from an address for one that returns. The rule is of kind `none` if there is none.
FrameRule analyse_function(elf::CodeView& code, uint64_t address, bool is_return_address);

// The same for an interrupted frame, but it takes no indirect jump for one through a table.
FrameRule analyse_sure_paths(elf::CodeView& code, uint64_t address);

// For code that is read from a process, where no table bounds a function and a jump may go anywhere.
FrameRule analyse_generated_code(elf::CodeView& code, uint64_t address, bool is_return_address);

// What a register will hold when the function returns.
SymbolicValue analyse_register(elf::CodeView& code, uint64_t address, bool is_return_address,
                               unsigned number);

// Looks only a few instructions ahead, up to the first call, and so is cheap enough for each sample. The
// kind is `switched_stack` if they return to an address that they push themselves.
FrameRule analyse_next_instructions(elf::CodeView& code, uint64_t address);

// The same, but only a return gives a rule: no jump is taken for a tail call, nor any move for a new frame.
FrameRule analyse_next_return(elf::CodeView& code, uint64_t address);

}  // namespace prof::unwinding
