// The ways to start a thread. Ours is a tail call, so it leaves no frame under the program's function.
#include <mqueue.h>
#include <pthread.h>
#include <threads.h>

#include <ctime>
#include <utility>

#include "preload/process/lifetime.h"
#include "preload/process/next.h"
#include "preload/process/threads.h"

namespace prof {
namespace {

uint64_t stack_bytes_of(const pthread_attr_t* attributes) {
  size_t size = 0;
  pthread_attr_t defaults;
  if (attributes == nullptr) pthread_attr_init(&defaults);  // allocates nothing
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
  return size;
}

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
int create_thread(const pthread_attr_t* attributes, Result (*routine)(void*), void* argument, Create create) {
  ensure_started();
  ThreadArea* area =
      is_active() && !in_borrowed_process() ? allocate_area(stack_bytes_of(attributes)) : nullptr;
  if (area == nullptr) return create(routine, argument);
  area->routine = reinterpret_cast<void (*)()>(routine);
  area->argument = argument;
  area->not_proxied = t_signals.not_proxied;
  const int result = create(enter_thread<Result>, area);
  if (result != 0) release_area(area);
  return result;
}

// libc starts the thread of a SIGEV_THREAD notification by itself. There is no telling when the last one has
// run, so nothing can be freed: each distinct function takes one of a fixed set of entry points for good.
using NotifyFunction = void (*)(sigval);
constexpr size_t kMaxNotifyFunctions = 32;

struct Notification {
  std::atomic<NotifyFunction> function;
  std::atomic<uint64_t> stack_bytes;  // the smallest that was asked for
};
Notification g_notifications[kMaxNotifyFunctions];

template <size_t kIndex>
void enter_notification(sigval value) {
  const Notification& notification = g_notifications[kIndex];
  if (ThreadArea* area = t_thread == nullptr ? allocate_area(notification.stack_bytes.load()) : nullptr) {
    start_this_thread(*area, __builtin_frame_address(0));
  }
  notification.function.load()(value);
}

template <size_t... kIndexes>
NotifyFunction notification_entry(size_t index, std::index_sequence<kIndexes...> /*all*/) {
  NotifyFunction entry = nullptr;
  ((entry = index == kIndexes ? enter_notification<kIndexes> : entry), ...);
  return entry;
}

// The event to give libc: `event` itself, or `copy` made to enter through us.
template <class Event>
Event* follow_notification(Event* event, sigevent& copy) {
  if (event == nullptr || event->sigev_notify != SIGEV_THREAD) return event;
  ensure_started();
  for (size_t i = 0; is_active() && i < kMaxNotifyFunctions; ++i) {
    Notification& notification = g_notifications[i];
    NotifyFunction owner = nullptr;
    if (!notification.function.compare_exchange_strong(owner, event->sigev_notify_function) &&
        owner != event->sigev_notify_function) {
      continue;
    }
    const uint64_t size = stack_bytes_of(event->sigev_notify_attributes);
    uint64_t smallest = notification.stack_bytes.load();
    while ((smallest == 0 || size < smallest) &&
           !notification.stack_bytes.compare_exchange_weak(smallest, size)) {
    }
    copy = *event;
    copy.sigev_notify_function = notification_entry(i, std::make_index_sequence<kMaxNotifyFunctions>());
    return &copy;
  }
  return event;
}

}  // namespace
}  // namespace prof

PROF_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                               void* argument) noexcept {
  return prof::create_thread(attributes, routine, argument, [&](void* (*entry)(void*), void* value) {
    return PROF_NEXT(pthread_create)(thread, attributes, entry, value);
  });
}

PROF_EXPORT int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return prof::create_thread(nullptr, routine, argument, [&](thrd_start_t entry, void* value) {
    return PROF_NEXT(thrd_create)(thread, entry, value);
  });
}

PROF_EXPORT int timer_create(clockid_t clock, sigevent* event, timer_t* timer) noexcept {
  sigevent copy{};
  return PROF_NEXT(timer_create)(clock, prof::follow_notification(event, copy), timer);
}

PROF_EXPORT int mq_notify(mqd_t queue, const sigevent* event) noexcept {
  sigevent copy{};
  return PROF_NEXT(mq_notify)(queue, prof::follow_notification(event, copy));
}
