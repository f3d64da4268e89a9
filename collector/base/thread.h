#pragma once

#include <sys/types.h>

#include <functional>
#include <thread>

namespace prof::inline base {

// glibc has gettid only since 2.30.
pid_t own_tid();

// Throws Error, which says that threads ran out, where std::thread would say only "Resource temporarily
// unavailable".
std::thread start_thread(std::function<void()> work);

// For a thread of our own. The main thread takes all signals but those that a fault raises.
void block_asynchronous_signals();

// Gives every thread the usual 8 MB of stack, and `work` too, whatever RLIMIT_STACK is. The limit stays as it
// is, for the programs that we start. Returns the result of `work`, which must not throw.
int run_with_usual_stack(const std::function<int()>& work);

}  // namespace prof::inline base
