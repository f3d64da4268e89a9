#pragma once

#include <csignal>

#include "preload/handler/state.h"

namespace prof {

// Gives the calling thread a timer on its own CPU clock, not yet running.
bool create_timer(ThreadState& thread);
void delete_timer(ThreadState& thread);

// These also tell the collector whether its task clock may signal the thread.
void start_sampling(ThreadState& thread);
void stop_sampling(ThreadState& thread);

bool is_timer_signal(const siginfo_t& info);

}  // namespace prof
