// What each CPU architecture supplies.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>

#include "preload/handler/system_call.h"
#include "preload/shared/records.h"

namespace prof {

using SignalHandler = void (*)(int, siginfo_t*, void*);

extern const uint32_t kAuditArchitecture;
inline constexpr uint64_t kRedZoneBytes = 128;  // the most that any architecture has

long raw_system_call(long number, const CallArguments& arguments);

uint64_t stack_pointer(const ucontext_t& context);
void copy_registers(const ucontext_t& context, uint64_t (&registers)[shared::kRegisterCount]);
bool returns_from_system_call(const ucontext_t& context);
long system_call_result(const ucontext_t& context);

struct RewoundCall {
  long number;  // -1 unless the context stands before a call that is to be restarted
  long second_argument;
};
RewoundCall rewound_call(const ucontext_t& context);
void finish_rewound_call(ucontext_t& context, long result);

// May also be true in the middle of a string instruction.
bool may_return_from_fault(const ucontext_t& context);

// The address of the highest block in [low, high) that differs from its copy `distance` bytes away, or 0.
uint64_t find_changed_block(uint64_t low, uint64_t high, uint64_t distance);

// Whether the function with this frame address was entered by the kernel to deliver `context`.
bool entered_by_kernel(const void* frame_address, const ucontext_t* context);
uint64_t signal_frame_bytes(const ucontext_t& context);
// Abandons the present stack and enters `handler` as the kernel would have, with the signal frame moved to
// just below `top`, or left where it is if that is 0.
[[noreturn]] void enter_handler(SignalHandler handler, int signal, siginfo_t* info, ucontext_t* context,
                                uint64_t top);

extern "C" void prof_return_from_signal();

}  // namespace prof
