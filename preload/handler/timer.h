// The setting of a thread's CPU timer, which follows RegionHeader::sampling.
#pragma once

#include "preload/handler/state.h"

namespace prof {

// The thread must have a timer, and `timer_may_run` must be false.
void set_timer(ThreadState& thread);
// For the handler: sets the timer only if it may run, and needs another setting. True if the thread is to
// take samples.
bool follow_collector(ThreadState& thread);

}  // namespace prof
