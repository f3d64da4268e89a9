// The two functions that the kernel calls.
#pragma once

#include <atomic>
#include <csignal>

#include "preload/handler/signal_state.h"

namespace prof {

// An action in whose place the kernel has one of our handlers. Only a program that races sigaction against
// the same signal sees fields of two actions together, and then each is valid by itself.
struct DisplacedAction {
  std::atomic<SignalHandler> handler;
  std::atomic<unsigned long> flags;
};
extern DisplacedAction g_displaced_actions[NSIG];
extern std::atomic<SignalMask> g_displaced_sample_mask;

// Takes a sample, or passes on a signal that is not from our clocks, such as pthread_cancel's.
void on_sample_signal(int signal, siginfo_t* info, void* context);

// Stands in for each of the program's handlers, since the kernel knows our alternate stack and not the
// program's. It also stands in for the default action of SIGIO, which the kernel sends if it cannot queue the
// task clock's signal.
void on_program_signal(int signal, siginfo_t* info, void* context);

}  // namespace prof
