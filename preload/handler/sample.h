#pragma once

#include <ucontext.h>

#include "preload/handler/state.h"

namespace prof {

// Writes one sample to the thread's ring, or counts it as lost.
void take_sample(ThreadState& thread, const ucontext_t& context, bool from_task_clock);

void refresh_thread_name(shared::ThreadSlot& slot);

}  // namespace prof
