// The setting of a thread's CPU timer, which follows RegionHeader::sampling.
#pragma once

#include "preload/handler/state.h"

namespace prof {

shared::Sampling wanted_sampling(const ThreadState& thread);

// The thread must have a timer. Outside the handler, call it only while `timer_may_run` is false.
void set_timer(ThreadState& thread, shared::Sampling sampling);

}  // namespace prof
