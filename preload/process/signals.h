// Sets up our handlers and our signal stack in the kernel, and keeps what they displace.
#pragma once

#include <csignal>

#include "preload/handler/signal_handlers.h"
#include "preload/handler/state.h"

namespace prof {

// At start-up.
void install_handlers();

// Installs our handler, or does so again after libc has put its own in its place.
void claim_sample_signal();

// In every thread, at once.
void ignore_sample_signal(KernelAction* previous);

// The sample signal's action as it would be without us. Either may be null.
void exchange_displaced_sample_action(const KernelAction* action, KernelAction* previous);

// Puts on_program_signal in front of the signal's present action, if that needs it.
void cover_action(int signal);

// Turns an action that the kernel reports back into the program's. Make it before the call that changes it.
class CoveredAction {
 public:
  explicit CoveredAction(int signal);

  template <class Handler, class Flags>
  void uncover(Handler& handler, Flags& flags) const {
    if (address_of(handler) != address_of(on_program_signal)) return;
    handler = reinterpret_cast<Handler>(address_of(handler_));  // NOLINT(performance-no-int-to-ptr)
    flags =
        static_cast<Flags>(is_function(handler_) ? (flags & ~SA_SIGINFO) | (flags_ & SA_SIGINFO) : flags_);
  }

 private:
  SignalHandler handler_ = nullptr;
  unsigned long flags_ = 0;
};

void install_signal_stack(ThreadState& thread);
bool has_signal_stack(const ThreadState& thread);
// Blocks our signal for good, and gives the kernel the program's stack, if any. False if ours may still be in
// use.
bool remove_signal_stack(ThreadState& thread);

// Our signal is fatal by default, so none may be left for the new image.
class SignalsForExec {
 public:
  SignalsForExec();
  SignalsForExec(const SignalsForExec&) = delete;
  SignalsForExec& operator=(const SignalsForExec&) = delete;
  ~SignalsForExec();

 private:
  ThreadState* thread_ = nullptr;
  KernelAction ours_ = {};  // while the signal is ignored
};

}  // namespace prof
