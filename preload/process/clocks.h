// The calling thread's two clocks: its CPU timer, and the task clock that the collector runs on it.
#pragma once

#include "preload/handler/state.h"

namespace prof {

// Makes the timer and starts both, or tells the collector why not.
void start_clocks(ThreadState& thread);
void delete_timer(ThreadState& thread);

// The task clock stops only when the collector next looks.
void suspend_clocks(ThreadState& thread);
void resume_clocks(ThreadState& thread);

// For a thread that one more signal would kill. It waits for the task clock to stop, which never starts
// again.
void stop_clocks(ThreadState& thread, shared::Gap cause);
// Undoes that, if the cause is the same.
void restart_timer(ThreadState& thread, shared::Gap cause);

// At the end of a thread or an image, which may have had our signal blocked since its last sample.
void account_for_blocked_end(ThreadState& thread);

}  // namespace prof
