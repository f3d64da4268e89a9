// When a signal of the program's interrupts a system call, a sample may be delivered just before it, and the
// kernel settles the call's fate by the first signal.
#pragma once

#include <ucontext.h>

namespace prof {

// For a call that our SA_RESTART has rewound: fails it with EINTR if the next handler does not restart calls.
void undo_restart(ucontext_t& context);

}  // namespace prof
