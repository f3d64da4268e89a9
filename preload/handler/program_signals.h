// The program's view of the signal that we borrow.
//
// The sample signal is never really blocked, or threads that block everything would go unsampled. Whether
// the program has blocked it is kept in the real mask's bit for SIGSTKFLT, which the kernel never raises.
// Unlike a variable, that bit follows sigreturn, siglongjmp, swapcontext, new threads and raw system calls.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "preload/handler/machine.h"
#include "preload/shared/session.h"

namespace prof {

using SignalMask = uint64_t;  // as the kernel has it: the first word of a sigset_t

constexpr SignalMask bit_of(int signal) { return SignalMask{1} << (signal - 1); }
inline constexpr SignalMask kSampleBit = bit_of(shared::kSampleSignal);
inline constexpr SignalMask kProxyBit = bit_of(SIGSTKFLT);
inline constexpr SignalMask kBothBits = kSampleBit | kProxyBit;

inline SignalMask& mask_of(sigset_t& set) { return set.__val[0]; }
inline SignalMask mask_of(const sigset_t& set) { return set.__val[0]; }

struct ThreadSignals {
  SignalMask not_proxied;  // which of kBothBits the proxy bit does not stand for; usually it means both
  SignalMask wait_mask;    // what sigsuspend or the like is waiting with
  bool in_wait;            // and that mask admits the sample signal
  bool wait_was_sampled;   // which puts the old mask back before the signal that ended the wait is delivered
  bool holding;            // one of the program's own is pending, so the sample signal is really blocked
  bool sent_again;  // it was directed at this thread by the sender below, and no signal was taken since
  pid_t sender_pid;
  uid_t sender_uid;
};
extern __thread ThreadSignals t_signals;

constexpr SignalMask to_real_mask(SignalMask wanted) {
  return (wanted & ~kBothBits) | ((wanted & kBothBits) != 0 ? kProxyBit : 0);
}

inline SignalMask to_program_mask(SignalMask real) {
  return (real & kProxyBit) == 0 ? real : (real & ~kProxyBit) | (kBothBits & ~t_signals.not_proxied);
}

// What the program asked for, where the kernel was told something else. Only a program that races sigaction
// against the same signal sees fields of two actions together, and then each is valid by itself.
struct ProgramAction {
  std::atomic<SignalHandler> handler;
  std::atomic<SignalMask> mask;
  std::atomic<int> flags;
};
extern ProgramAction g_program_actions[NSIG];

inline bool is_function(SignalHandler handler) { return address_of(handler) > address_of(SIG_IGN); }

inline long change_real_mask(int how, SignalMask mask, SignalMask* previous = nullptr) {
  return sys(SYS_rt_sigprocmask, how, &mask, previous, sizeof mask);
}

// The argument of the raw system call, which gets past any sanitizer.
struct KernelAction {
  SignalHandler handler;
  unsigned long flags;
  void (*restorer)();
  SignalMask mask;
};

inline long exchange_kernel_action(int signal, const KernelAction* action, KernelAction* previous) {
  return sys(SYS_rt_sigaction, signal, action, previous, sizeof(SignalMask));
}

// Whether a sample signal, just taken from the kernel, came from one of our clocks. If it swallowed a held
// signal of the program's, it is turned into that.
bool claim_as_ours(siginfo_t& info);

// Starts the clocks again. False if no signal was held.
bool resume_after_hold();

// Removes those of ours that are pending for the thread, which must have the signal really blocked.
void discard_pending_samples();

// The handler of the sample signal.
void on_sample_signal(int signal, siginfo_t* info, void* context);

// Stands in for each handler with SA_ONSTACK: the kernel knows our alternate stack, not the program's.
void on_alternate_stack_signal(int signal, siginfo_t* info, void* context);

}  // namespace prof
