// The calls that wait with another signal mask. When a sample is delivered just before the signal that ended
// such a wait, its return puts the old mask back, and the call would fail before that signal's handler had
// run.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <cerrno>
#include <csignal>

#include "preload/handler/signal_state.h"
#include "preload/process/next.h"
#include "preload/process/threads.h"
#include "preload/wrappers/versioned.h"

PROF_EXPORT int __ppoll_chk(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask,
                            size_t bytes);

namespace prof {
namespace {

template <class Wait>
int wait_with_mask(const sigset_t* mask, Wait wait) {
  ThreadState* thread = t_thread;
  if (thread == nullptr || mask == nullptr) return wait();
  thread->sampled_interrupted_call.store(false, std::memory_order_relaxed);
  const int result = wait();
  while (result < 0 && errno == EINTR && thread->sampled_interrupted_call.exchange(false)) {
    timespec no_time = {};
    sys(SYS_ppoll, nullptr, 0, &no_time, mask, sizeof(SignalMask));
    errno = EINTR;
  }
  return result;
}

}  // namespace
}  // namespace prof

PROF_EXPORT int sigsuspend(const sigset_t* mask) {
  return prof::wait_with_mask(mask, [&] { return PROF_NEXT(sigsuspend)(mask); });
}

PROF_EXPORT int ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return prof::wait_with_mask(mask, [&] { return PROF_NEXT(ppoll)(descriptors, count, timeout, mask); });
}

PROF_EXPORT int __ppoll_chk(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask,
                            size_t bytes) {
  return prof::wait_with_mask(
      mask, [&] { return PROF_NEXT(__ppoll_chk)(descriptors, count, timeout, mask, bytes); });
}

PROF_EXPORT int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors, const timespec* timeout,
                        const sigset_t* mask) {
  return prof::wait_with_mask(
      mask, [&] { return PROF_NEXT(pselect)(count, reads, writes, errors, timeout, mask); });
}

PROF_EXPORT int epoll_pwait(int fd, epoll_event* events, int count, int timeout_ms, const sigset_t* mask) {
  return prof::wait_with_mask(mask,
                              [&] { return PROF_NEXT(epoll_pwait)(fd, events, count, timeout_ms, mask); });
}

PROF_EXPORT_VERSION(epoll_pwait2, "GLIBC_2.35");
PROF_EXPORT int prof_versioned_epoll_pwait2(int fd, epoll_event* events, int count, const timespec* timeout,
                                            const sigset_t* mask) {
  return prof::wait_with_mask(mask, [&] {
    return PROF_NEXT_AS(epoll_pwait2, prof_versioned_epoll_pwait2)(fd, events, count, timeout, mask);
  });
}
