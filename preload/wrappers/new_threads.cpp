// The ways to start a thread, and the one to cancel it.
#include <mqueue.h>
#include <pthread.h>
#include <threads.h>

#include <ctime>
#include <utility>

#include "preload/process/lifetime.h"
#include "preload/process/next.h"
#include "preload/process/thread_creation.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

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
    start_this_thread(*area, __builtin_frame_address(0), is_musl());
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
  g_process.has_threads.store(true, std::memory_order_relaxed);
  ensure_started();
  notice_thread_library();
  for (size_t i = 0; g_thread_library.set_key != nullptr && i < kMaxNotifyFunctions; ++i) {
    Notification& notification = g_notifications[i];
    NotifyFunction owner = nullptr;
    if (!notification.function.compare_exchange_strong(owner, event->sigev_notify_function) &&
        owner != event->sigev_notify_function) {
      continue;
    }
    const uint64_t size = g_thread_library.stack_bytes(event->sigev_notify_attributes);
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

// Without a version, since libstdc++ and sanitizers ask for none.
PROF_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                               void* argument) noexcept {
  return prof::create_thread(attributes, routine, argument, [&](void* (*entry)(void*), void* value) {
    return PROF_NEXT(pthread_create)(thread, attributes, entry, value);
  });
}

PROF_EXPORT_VERSION(thrd_create, "GLIBC_2.28");
PROF_EXPORT_VERSION(thrd_create, "GLIBC_2.34");
PROF_EXPORT int prof_versioned_thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return prof::create_thread(nullptr, routine, argument, [&](thrd_start_t entry, void* value) {
    return PROF_NEXT(thrd_create)(thread, entry, value);
  });
}

// On x86-64 the first version's timer was an int.
PROF_EXPORT_VERSION(timer_create, PROF_EARLY_GLIBC("2.3.3"));
PROF_EXPORT_VERSION(timer_create, "GLIBC_2.34");
PROF_EXPORT int prof_versioned_timer_create(clockid_t clock, sigevent* event, timer_t* timer) noexcept {
  sigevent copy{};
  return PROF_NEXT(timer_create)(clock, prof::follow_notification(event, copy), timer);
}

PROF_EXPORT_VERSION(pthread_cancel, PROF_EARLY_GLIBC("2.2.5"));
PROF_EXPORT_VERSION(pthread_cancel, "GLIBC_2.34");
PROF_EXPORT int prof_versioned_pthread_cancel(pthread_t thread) {
  return prof::cancel_thread(PROF_NEXT(pthread_cancel), thread);
}

PROF_EXPORT_VERSION(mq_notify, PROF_EARLY_GLIBC("2.3.4"));
PROF_EXPORT_VERSION(mq_notify, "GLIBC_2.34");
PROF_EXPORT int prof_versioned_mq_notify(mqd_t queue, const sigevent* event) noexcept {
  sigevent copy{};
  return PROF_NEXT(mq_notify)(queue, prof::follow_notification(event, copy));
}
