#pragma once

#include <ucontext.h>

#include "preload/handler/interruption.h"
#include "preload/handler/state.h"

namespace prof {

// Accounts for the thread's CPU time since the last call: with a record in its ring, or as a gap.
void take_sample(ThreadState& thread, const ucontext_t& context, Interruption& interruption);

// The CPU time that has not been accounted for, up to `cpu_ns`, is in no sample.
void note_gap(ThreadState& thread, shared::Gap cause, int64_t cpu_ns);

void refresh_thread_name(shared::ThreadSlot& slot);

}  // namespace prof
