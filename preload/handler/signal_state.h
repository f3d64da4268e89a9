// Masks and actions as the kernel has them. Raw calls get past libc's guard on our signal, and any sanitizer.
#pragma once

#include <csignal>
#include <cstdint>

#include "preload/handler/machine.h"
#include "preload/handler/state.h"

namespace prof {

using SignalMask = uint64_t;  // the first word of a sigset_t

constexpr SignalMask bit_of(int signal) { return SignalMask{1} << (signal - 1); }
inline int sample_signal() { return g_process.sample_signal; }
inline SignalMask sample_bit() { return bit_of(sample_signal()); }

inline SignalMask mask_of(const sigset_t& set) { return set.__val[0]; }

// Gives the previous mask.
inline SignalMask change_mask(int how, SignalMask mask) {
  SignalMask previous = 0;
  sys(SYS_rt_sigprocmask, how, &mask, &previous, sizeof mask);
  return previous;
}

struct KernelAction {
  SignalHandler handler;
  unsigned long flags;
  void (*restorer)();
  SignalMask mask;
};

inline long exchange_kernel_action(int signal, const KernelAction* action, KernelAction* previous) {
  return sys(SYS_rt_sigaction, signal, action, previous, sizeof(SignalMask));
}

inline bool is_function(SignalHandler handler) { return address_of(handler) > address_of(SIG_IGN); }
inline bool is_ignored(SignalHandler handler) { return address_of(handler) == address_of(SIG_IGN); }

// From a handler: ends the process by this signal as soon as the handler returns.
inline void take_default_action(int signal) {
  const KernelAction by_default{};
  exchange_kernel_action(signal, &by_default, nullptr);
  sys(SYS_tkill, sys(SYS_gettid), signal);
}

}  // namespace prof
