// Sets up our signal and signal stack in the kernel, keeping what the program had as its own view.
#pragma once

#include <csignal>

#include "preload/handler/program_signals.h"
#include "preload/handler/state.h"

namespace prof {

// Installs our handler, restarting system calls unless the program's own handler would not.
void install_sample_handler();

// Takes over from the actions that were set before we started.
void adopt_signal_actions();

// Turns a real block of the sample signal into the program's view of one.
void adopt_signal_mask();

// Samples again after a signal of the program's was held pending. If it still is, it is held again.
void stop_holding();

void install_signal_stack(ThreadState& thread);
bool has_signal_stack(const ThreadState& thread);
// Gives the kernel the program's stack, if any. False if ours may still be in use.
bool remove_signal_stack(ThreadState& thread);

// Gives the kernel the program's own view while another program is started, which inherits it.
class SignalsForExec {
 public:
  enum class Kind : uint8_t { exec, spawn, shell };
  explicit SignalsForExec(Kind kind);
  SignalsForExec(const SignalsForExec&) = delete;
  SignalsForExec& operator=(const SignalsForExec&) = delete;
  ~SignalsForExec();

 private:
  SignalMask real_mask_ = 0;
  bool mask_changed_ = false;
  bool stopped_ = false;
  bool ignoring_ = false;
};

}  // namespace prof
