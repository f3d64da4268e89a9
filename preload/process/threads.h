// A thread's way into and out of the recording.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "preload/handler/state.h"

namespace prof {

// Not for a signal handler, which has handler/thread_table.h.
extern __thread ThreadState* t_thread;

// What we use of a libc's threads. dlmopen loads further copies of libc, each of which starts threads with
// keys of its own.
struct ThreadLibrary {
  // The key whose destructor tells us that a thread ends. False if there is none to be had.
  bool create_exit_key(decltype(&pthread_key_create) create_key, decltype(&pthread_key_delete) delete_key);

  // Of a thread that is started with these attributes, which may be null.
  uint64_t stack_bytes(const pthread_attr_t* attributes) const;

  decltype(&pthread_attr_getstacksize) get_stack_size = nullptr;
  decltype(&pthread_setspecific) set_key = nullptr;  // null without an exit key
  pthread_key_t exit_key = 0;
};

extern ThreadLibrary g_thread_library;  // of our own namespace

// Before glibc 2.34, libpthread may be loaded late, and then takes our signal.
void notice_thread_library();

// One private mapping: the mirror of the thread's stack, the scratch, our signal stack, this, and a
// FrameWriter.
struct ThreadArea {
  ThreadState state;
  uint64_t mirror_bytes = 0;
  uint64_t stack_bytes = 0;
  char* rings = nullptr;
  int destructor_rounds = 0;

  // From the thread that creates this one.
  void (*routine)() = nullptr;
  void* argument = nullptr;
  const ThreadLibrary* library = nullptr;
};

// Null, and counted, if there is no memory for one.
ThreadArea* allocate_area(uint64_t stack_bytes);
void release_area(ThreadArea* area);

// Gives the first thread a slot, but starts nothing.
bool prepare_main_thread();
void abandon_main_thread();
void start_main_thread();

// Starts sampling a new thread, whose outermost frames lie just above `frame`. musl runs all of a timer's
// notifications on one thread, and ends it in all but name after each, so that one may have run before.
void start_this_thread(ThreadArea& area, const void* frame, bool may_have_run = false);

// The one thread of a new process leaves its parent's rings and gets its own, not yet sampled.
void move_thread_to_new_process();

}  // namespace prof
