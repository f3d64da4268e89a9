// The kernel settles the fate of an interrupted system call by the first signal that it delivers, which may
// be a sample. These put right what would have happened without it.
#pragma once

#include <ucontext.h>

namespace prof {

// For a call that our SA_RESTART has rewound: fails it with EINTR if the next handler does not restart calls.
void undo_restart(ucontext_t& context);

// For a call that has failed with EINTR. The kernel wakes a sleeping thread for SIGCONT, a debugger or
// io_uring's completions, and restarts the call unless a handler runs. This makes it again if ours was the
// only handler.
void undo_interruption(ucontext_t& context);

}  // namespace prof
