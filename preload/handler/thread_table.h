// Finds a thread's state from a handler. Thread-local storage is no way to it: emulators, library operating
// systems and Go point the thread register at blocks of their own.
#pragma once

#include <ucontext.h>

#include "preload/handler/state.h"

namespace prof {

// For as long as the thread has its slot.
void register_thread(ThreadState& thread);
void unregister_thread(const ThreadState& thread);

// Null unless the kernel knows our signal stack. Makes no system call.
ThreadState* thread_of_signal_stack(const ucontext_t& context);

// Null unless the thread has a slot.
ThreadState* find_thread(const ucontext_t& context);

}  // namespace prof
