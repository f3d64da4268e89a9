// Signal masks, and the calls that wait with one or send past one.
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>

#include "preload/handler/directed_signals.h"
#include "preload/process/next.h"
#include "preload/process/signals.h"

PROF_EXPORT int __ppoll_chk(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask,
                            size_t bytes);

namespace prof {
namespace {

// What the proxy bit stands for, given the two bits as the program wants them.
void set_proxy_meaning(SignalMask wanted) {
  t_signals.not_proxied = (wanted & kBothBits) == 0 ? 0 : kBothBits & ~wanted;
}

int change_mask(int (*next)(int, const sigset_t*, sigset_t*), int how, const sigset_t* set,
                sigset_t* previous) {
  if (!is_active()) return next(how, set, previous);
  t_signals.in_wait = false;  // a handler may have jumped out of the wait
  const SignalMask not_proxied = t_signals.not_proxied;
  const SignalMask wanted = set != nullptr ? mask_of(*set) & kBothBits : 0;
  sigset_t real{};
  sigset_t before{};
  if (set != nullptr) {
    mask_of(real) = to_real_mask(mask_of(*set));
    // The meaning changes first: a signal that this call unblocks arrives before it returns.
    if (how == SIG_SETMASK) set_proxy_meaning(wanted);
    if (how == SIG_BLOCK) t_signals.not_proxied &= ~wanted;
    if (how == SIG_UNBLOCK && wanted != 0) {
      const SignalMask remaining = kBothBits & ~not_proxied & ~wanted;
      if (remaining != 0) mask_of(real) &= ~kProxyBit;
      mask_of(real) |= wanted & kSampleBit;
      set_proxy_meaning(remaining);
    }
  }
  const int result = next(how, set != nullptr ? &real : nullptr, &before);
  if (result != 0) return result;

  SignalMask old_mask = mask_of(before);
  const bool proxied = (old_mask & kProxyBit) != 0;
  if (proxied) old_mask = (old_mask & ~kProxyBit) | (kBothBits & ~not_proxied);
  if (!proxied && how != SIG_SETMASK) set_proxy_meaning(how == SIG_BLOCK ? wanted : 0);
  if (previous != nullptr) mask_of(*previous) = old_mask;
  stop_holding();
  return 0;
}

// A wait's mask goes to the kernel as it is: a sleeping thread gets no samples anyway.
template <class Wait>
int wait_with_mask(const sigset_t* mask, Wait wait) {
  if (!is_active() || mask == nullptr) return wait();
  t_signals.wait_mask = mask_of(*mask) & ~kBothBits;
  t_signals.wait_was_sampled = false;
  t_signals.in_wait = (mask_of(*mask) & kSampleBit) == 0;
  const int result = wait();
  while (t_signals.wait_was_sampled) {  // lets in the signal that ended the wait
    t_signals.wait_was_sampled = false;
    timespec no_time = {};
    sys(SYS_ppoll, nullptr, 0, &no_time, mask, sizeof(SignalMask));
  }
  t_signals.in_wait = false;
  stop_holding();
  return result;
}

// One of ours can be pending only if the signal was really blocked, as it is while one is held.
template <class Wait>
int take_signal(siginfo_t* info, Wait wait) {
  siginfo_t taken{};
  int signal = 0;
  do {
    signal = wait(&taken);
  } while (signal == shared::kSampleSignal && is_active() && claim_as_ours(taken));
  if (signal == shared::kSampleSignal) DirectedSignal(pthread_self()).settle();
  if (signal > 0 && info != nullptr) *info = taken;
  stop_holding();
  return signal;
}

// While a signal is held, only the collector can stop the task clock, and too late for a signalfd not to see
// it. So a process that reads the sample signal that way does without.
void give_up_task_clocks() {
  if (g_process.timer_only.exchange(true) || t_thread == nullptr || t_thread->slot == nullptr) return;
  shared::ThreadSlot& slot = *t_thread->slot;
  slot.suspended.store(1, std::memory_order_relaxed);
  constexpr timespec kStep = {0, 2'000'000};
  constexpr int kMostSteps = 150;  // the collector takes one drain interval, unless it is stopped or dead
  for (int step = 0; step < kMostSteps && slot.task_clock.load(std::memory_order_relaxed) != 0; ++step) {
    sys(SYS_nanosleep, &kStep, nullptr);
  }
}

// `send` gives 0 on success.
template <class Send>
int send_to_thread(pthread_t thread, int signal, Send send) {
  if (signal != shared::kSampleSignal || !is_active()) return send();
  const DirectedSignal note(thread);
  note.begin_sending();
  const int result = send();
  note.end_sending(result == 0);
  return result;
}

// The older calls, which inside libc would not pass through our sigprocmask.
int change_one_signal(int how, int signal) {
  sigset_t set{};
  return sigaddset(&set, signal) == 0 ? sigprocmask(how, &set, nullptr) : -1;
}

int change_first_signals(int how, int bits) {
  sigset_t set{};
  sigset_t previous{};
  mask_of(set) = static_cast<unsigned>(bits);
  return sigprocmask(how, &set, &previous) == 0 ? static_cast<int>(mask_of(previous)) : -1;
}

}  // namespace
}  // namespace prof

PROF_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return prof::change_mask(PROF_NEXT(sigprocmask), how, set, previous);
}

PROF_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return prof::change_mask(PROF_NEXT(pthread_sigmask), how, set, previous);
}

PROF_EXPORT int sighold(int signal) noexcept { return prof::change_one_signal(SIG_BLOCK, signal); }
PROF_EXPORT int sigrelse(int signal) noexcept { return prof::change_one_signal(SIG_UNBLOCK, signal); }
PROF_EXPORT int sigblock(int bits) noexcept { return prof::change_first_signals(SIG_BLOCK, bits); }
PROF_EXPORT int sigsetmask(int bits) noexcept { return prof::change_first_signals(SIG_SETMASK, bits); }
PROF_EXPORT int siggetmask() noexcept { return prof::change_first_signals(SIG_BLOCK, 0); }

PROF_EXPORT int pthread_kill(pthread_t thread, int signal) noexcept {
  return prof::send_to_thread(thread, signal, [&] { return PROF_NEXT(pthread_kill)(thread, signal); });
}

PROF_EXPORT int raise(int signal) noexcept {
  return prof::send_to_thread(pthread_self(), signal, [&] { return PROF_NEXT(raise)(signal); });
}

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

PROF_EXPORT int epoll_pwait2(int fd, epoll_event* events, int count, const timespec* timeout,
                             const sigset_t* mask) {
  return prof::wait_with_mask(mask,
                              [&] { return PROF_NEXT(epoll_pwait2)(fd, events, count, timeout, mask); });
}

PROF_EXPORT int signalfd(int fd, const sigset_t* set, int flags) noexcept {
  const int result = PROF_NEXT(signalfd)(fd, set, flags);
  if (result >= 0 && prof::is_active() && (prof::mask_of(*set) & prof::kSampleBit) != 0)
    prof::give_up_task_clocks();
  return result;
}

PROF_EXPORT int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return prof::take_signal(info,
                           [&](siginfo_t* taken) { return PROF_NEXT(sigtimedwait)(set, taken, timeout); });
}

PROF_EXPORT int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return prof::take_signal(info, [&](siginfo_t* taken) { return PROF_NEXT(sigwaitinfo)(set, taken); });
}

PROF_EXPORT int sigwait(const sigset_t* set, int* signal) {
  if (!prof::is_active() || (prof::mask_of(*set) & prof::kSampleBit) == 0)
    return PROF_NEXT(sigwait)(set, signal);
  int taken = 0;
  do {
    taken = sigwaitinfo(set, nullptr);
  } while (taken < 0 && errno == EINTR);
  if (taken < 0) return errno;
  *signal = taken;
  return 0;
}
