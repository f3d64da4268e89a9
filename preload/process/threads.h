// A thread's way into and out of the recording.
#pragma once

#include <cstdint>

#include "preload/handler/program_signals.h"
#include "preload/handler/state.h"

namespace prof {

// One private mapping: the mirror of the thread's stack, our signal stack, and this.
struct ThreadArea {
  ThreadState state;
  uint64_t mirror_bytes = 0;
  uint64_t stack_bytes = 0;
  char* rings = nullptr;
  int destructor_rounds = 0;

  // From the thread that creates this one.
  void (*routine)() = nullptr;
  void* argument = nullptr;
  SignalMask not_proxied = 0;
};

// Null, and counted, if there is no memory for one.
ThreadArea* allocate_area(uint64_t stack_bytes);
void release_area(ThreadArea* area);

// Gives the first thread a slot, but starts nothing.
bool prepare_main_thread();
void abandon_main_thread();
void start_main_thread();

// Starts sampling a new thread, whose outermost frames lie just above `frame`.
void start_this_thread(ThreadArea& area, const void* frame);

// The one thread of a new process leaves its parent's rings and gets its own, not yet sampled.
void move_thread_to_new_process();

// Starts the clocks of a thread that has its slot.
void start_clocks();

}  // namespace prof
