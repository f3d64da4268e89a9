// Well-known pieces of assembly whose unwind information is missing or wrong. They are recognised by their
// bytes, because the files that hold them are usually stripped.
#pragma once

#include <cstdint>
#include <optional>

#include "collector/elf/code_view.h"
#include "collector/unwinding/frame_rule.h"

namespace prof::unwinding {

// `address` is that of the next instruction to run, in this frame.
std::optional<FrameRule> known_stub_rule(elf::CodeView& code, uint64_t address, bool is_return_address);

// Whether the address lies in the start-up code at a file's entry point.
bool is_in_entry_code(elf::CodeView& code, uint64_t entry, uint64_t address);

// Whether it is the return address in one of the trampolines that CPython makes under `-X perf`.
bool is_python_trampoline(elf::CodeView& code, uint64_t return_address);
inline constexpr FrameRule kPythonTrampolineRule = FrameRule::above_sp(16);

// Where the kernel puts the registers in a signal frame, from the stack pointer in the restorer.
inline constexpr uint64_t kSignalContextOffset = 40;

}  // namespace prof::unwinding
