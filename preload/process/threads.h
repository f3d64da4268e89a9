// A thread's way into and out of the recording.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "preload/handler/state.h"

namespace prof {

// Not for a signal handler, which has handler/thread_table.h.
extern __thread ThreadState* t_thread;

// The key whose destructor tells us that a thread ends. dlmopen loads further copies of libc, each of which
// starts threads with keys of its own.
struct ExitKey {
  // False if there is none to be had.
  bool create(decltype(&pthread_key_create) create_key, decltype(&pthread_key_delete) delete_key);

  decltype(&pthread_setspecific) set = nullptr;
  pthread_key_t key = 0;
};

// One private mapping: the mirror of the thread's stack, the scratch, our signal stack, and this.
struct ThreadArea {
  ThreadState state;
  uint64_t mirror_bytes = 0;
  uint64_t stack_bytes = 0;
  char* rings = nullptr;
  int destructor_rounds = 0;

  // From the thread that creates this one.
  void (*routine)() = nullptr;
  void* argument = nullptr;
  const ExitKey* exit_key = nullptr;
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

}  // namespace prof
