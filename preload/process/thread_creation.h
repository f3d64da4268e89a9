// What the wrappers of each copy of libc share. Our entry point makes a tail call, so it leaves no frame
// under the program's function.
#pragma once

#include <pthread.h>

#include "preload/process/lifetime.h"
#include "preload/process/signals.h"
#include "preload/process/threads.h"

namespace prof {

template <class Result>
Result enter_thread(void* value) {
  auto& area = *static_cast<ThreadArea*>(value);
  const auto routine = reinterpret_cast<Result (*)(void*)>(area.routine);
  void* argument = area.argument;
  start_this_thread(area, __builtin_frame_address(0));
  return routine(argument);
}

// `create` starts a thread with the routine and argument that it is given, and gives 0 on success.
template <class Result, class Create>
int create_thread(const pthread_attr_t* attributes, Result (*routine)(void*), void* argument, Create create,
                  const ThreadLibrary& library = g_thread_library) {
  g_process.has_threads.store(true, std::memory_order_relaxed);
  ensure_started();
  notice_thread_library();
  const bool follows = is_active() && library.get_stack_size != nullptr && !in_borrowed_process();
  ThreadArea* area = follows ? allocate_area(library.stack_bytes(attributes)) : nullptr;
  if (area == nullptr) return create(routine, argument);
  area->routine = reinterpret_cast<void (*)()>(routine);
  area->argument = argument;
  area->library = &library;
  const int result = create(enter_thread<Result>, area);
  if (result != 0) release_area(area);
  return result;
}

// The first call puts libc's handler on our signal.
inline int cancel_thread(decltype(&pthread_cancel) next, pthread_t thread) {
  const int result = next(thread);
  if (is_active()) claim_sample_signal();
  return result;
}

}  // namespace prof
