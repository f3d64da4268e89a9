// What each CPU architecture supplies.
#pragma once

#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "preload/handler/system_call.h"
#include "preload/shared/records.h"

namespace prof {

using SignalHandler = void (*)(int, siginfo_t*, void*);

extern const uint32_t kAuditArchitecture;
inline constexpr uint64_t kRedZoneBytes = 128;  // the most that any architecture has

// For a function that the kernel calls. Some emulators enter it with a misaligned stack.
#define PROF_SIGNAL_ENTRY __attribute__((force_align_arg_pointer))

// All our system calls, the return from a handler too, are made by one instruction: the gate.
extern "C" long prof_system_call(long number, const CallArguments& arguments);
extern "C" void prof_return_from_signal();
extern "C" std::atomic<uint64_t> prof_gate;
inline constexpr uint64_t kCallInstructionBytes = 2;
// A call instruction with a return after it near the start of this function, or 0.
uint64_t find_gate(uint64_t function);

uint64_t stack_pointer(const ucontext_t& context);
uint64_t program_counter(const ucontext_t& context);
void copy_registers(const ucontext_t& context, uint64_t (&registers)[shared::kRegisterCount]);

// Whether the context stands at a system call instruction. A call that is to be restarted stands before it.
enum class CallSite : uint8_t { none, before, after };
CallSite call_site(const ucontext_t& context);

// The result after the instruction, the call's number before it.
long call_register(const ucontext_t& context);
long call_argument(const ucontext_t& context, int index);
void finish_rewound_call(ucontext_t& context, long result);

// For a context after the instruction. The call's number is gone from the registers, but is known where the
// instruction before loads it as a constant. Otherwise -1.
long finished_call_number(const ucontext_t& context);
void rewind_call(ucontext_t& context, long number);

// May also be true in the middle of a string instruction.
bool may_return_from_fault(const ucontext_t& context);
bool may_be_string_instruction(const ucontext_t& context);

// Both are aligned.
bool blocks_differ(const char* block, const char* copy);

// Whether the function with this return address was entered by the kernel to deliver `context`.
bool entered_by_kernel(const void* return_address, const ucontext_t* context);
uint64_t signal_frame_bytes(const ucontext_t& context);
// Abandons the present stack and enters `handler` as the kernel would have, with the signal frame moved to
// just below `top`, or left where it is if that is 0.
[[noreturn]] void enter_handler(SignalHandler handler, int signal, siginfo_t* info, ucontext_t* context,
                                uint64_t top);

}  // namespace prof
