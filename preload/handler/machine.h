// What each CPU supplies, in its folder of preload/cpu.
#pragma once

#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "preload/handler/system_call.h"
#include "preload/shared/records.h"

#if defined(__x86_64__)
#include "preload/cpu/x86_64/definitions.h"
#elif defined(__aarch64__)
#include "preload/cpu/aarch64/definitions.h"
#endif

namespace prof {

using SignalHandler = void (*)(int, siginfo_t*, void*);

extern const uint32_t kAuditArchitecture;
inline constexpr uint64_t kRedZoneBytes = 128;  // the most that any architecture has

// All our system calls are made by one instruction: the gate.
extern "C" long prof_system_call(long number, const CallArguments& arguments);
extern "C" void prof_return_from_signal();
extern "C" std::atomic<uint64_t> prof_gate;
inline bool follows_own_call(uint64_t pc) {
  return pc == prof_gate.load(std::memory_order_relaxed) + kCallInstructionBytes;
}
// A call instruction with a return after it near the start of this function, or 0.
uint64_t find_gate(uint64_t function);

uint64_t stack_pointer(const ucontext_t& context);
uint64_t program_counter(const ucontext_t& context);
using Registers = uint64_t[shared::kRegisterCount];
void copy_registers(const ucontext_t& context, Registers& registers);
// Calls `function` on the stack that ends at `top`, or on this one if that is 0. The registers are those with
// which the caller will go on.
extern "C" void prof_call_with_registers(void (*function)(void*, const Registers&), void* argument,
                                         uint64_t top);

// Whether the context stands at a system call instruction. A call that is to be restarted stands before it.
enum class CallSite : uint8_t { none, before, after };
CallSite call_site(const ucontext_t& context);

// For a context before the instruction.
long call_number(const ucontext_t& context);
long call_argument(const ucontext_t& context, int index);
void finish_rewound_call(ucontext_t& context, long result);

// For a context after the instruction. The result has overwritten the call's number or its first argument.
long call_result(const ucontext_t& context);
bool may_have_unmasked(const ucontext_t& context);
// -1 unless all that is needed to make the call again is known.
long repeatable_call_number(const ucontext_t& context);
void rewind_call(ucontext_t& context, long number);

// Where the context alone leaves a doubt, the kernel's count of its ticks decides.
bool returns_from_fault(const ucontext_t& context, bool kernel_had_tick);

// Both are aligned.
bool blocks_differ(const char* block, const char* copy);

// How a handler was entered. Called as a plain function, it may have anything for `info` and `context`.
struct HandlerEntry {
  siginfo_t* info;
  void* context;
  const void* return_address;
  const void* stack_pointer;
};

// Null unless the kernel entered the handler.
ucontext_t* delivered_context(const HandlerEntry& entry);
uint64_t signal_frame_bytes(const ucontext_t& context);
// Abandons the present stack and enters `handler` as the kernel would have, with the signal frame moved to
// just below `top`, or left where it is if that is 0.
[[noreturn]] void enter_handler(SignalHandler handler, int signal, const HandlerEntry& entry,
                                ucontext_t* context, uint64_t top);

}  // namespace prof
