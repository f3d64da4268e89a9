// When a signal of the program's interrupts a system call, a sample may be delivered just before it. The
// kernel settles the call's fate by the first signal, so these put right what the program's would have done.
#pragma once

#include <ucontext.h>

namespace prof {

// Fails the call with EINTR if our SA_RESTART rewound it and the next handler does not restart calls.
void undo_restart(ucontext_t& context);

bool returns_interrupted(const ucontext_t& context);

}  // namespace prof
