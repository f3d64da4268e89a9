// All that the unwinder knows of a CPU. The folders x86_64 and aarch64 each define it, and no other file
// includes their headers.
#pragma once

#include <cstdint>
#include <optional>

// Each has:
//   Register                in DWARF's numbering, with kStackPointer, kFramePointer, kProgramCounter
//                           (the last), kBaseRegister, kResultRegister, kLinkRegister and kRegisterCount
//   RegisterMask            one bit for each register
//   kHasLinkRegister        whether a call leaves its return address in kLinkRegister, or pushes it
//   kCalleeSaved            what a call preserves beside the stack pointer, the frame pointer first
//   SavedMask               one bit for each of those
//   ReturnOffset            how far below the CFA a return address can lie
//   kRedZoneBytes           how much below the stack pointer a signal leaves alone
//   kInstructionAlignment
//   kFrameRecordAlignment   of the caller's frame pointer and the return address, in a frame record
//   kSignalContextOffset    where a signal frame has the registers, from the restorer's stack pointer
//   kSignalContextIndex     which word there holds each register
//   without_signature()     the address in a pointer to code
#if defined(__x86_64__)
#include "collector/unwinding/x86_64/definitions.h"
#elif defined(__aarch64__)
#include "collector/unwinding/aarch64/definitions.h"
#endif

namespace prof::elf {
class CodeView;
}

namespace prof::unwinding {

struct CallSite;
struct FrameRule;
struct Instruction;
class UnwindModule;

// instructions.cpp

std::optional<Instruction> decode_instruction(elf::CodeView& code, uint64_t address);

// The call that ends at a return address.
std::optional<CallSite> call_before(elf::CodeView& code, uint64_t return_address);

// Whether the code before an address looks like the end of an epilogue.
bool follows_epilogue(elf::CodeView& code, uint64_t address);

// known_stubs.cpp: well-known pieces of assembly whose unwind information is missing or wrong. They are
// recognised by their bytes, because the files that hold them are usually stripped.

// `address` is that of the next instruction to run, in this frame.
std::optional<FrameRule> known_stub_rule(elf::CodeView& code, uint64_t address, bool is_return_address);

// Whether the address lies in the start-up code at a file's entry point.
bool is_in_entry_code(elf::CodeView& code, uint64_t entry, uint64_t address);

// cfi_quirks.cpp

// The rule that unwind information declares, or one from the instructions where they show it to be wrong.
FrameRule reconsider(const FrameRule& declared, UnwindModule& module, elf::CodeView& code, uint64_t pc,
                     bool interrupted);

// The value of a register that unwind information may name, but that no sample holds.
std::optional<uint64_t> constant_register(uint64_t number);

}  // namespace prof::unwinding
