// The functions that our wrappers stand in front of: libc's, or those of the next preloaded library.
#pragma once

#include <atomic>
#include <cstdint>

#define PROF_EXPORT extern "C" __attribute__((visibility("default")))

// clang-format off
#define PROF_NEXT_FUNCTIONS(X)                                                                              \
  X(_Fork) X(__longjmp_chk) X(__ppoll_chk) X(__sysv_signal) X(_exit) X(clone) X(dlclose) X(epoll_pwait)     \
  X(epoll_pwait2) X(execve) X(execveat) X(execvpe) X(fexecve) X(mlockall) X(mprotect) X(mq_notify)          \
  X(popen) X(posix_spawn) X(posix_spawnp) X(ppoll) X(prctl) X(pselect) X(pthread_create) X(pthread_kill)    \
  X(pthread_sigmask) X(raise) X(sigaction) X(sigaltstack) X(siginterrupt) X(siglongjmp) X(signal)           \
  X(signalfd) X(sigprocmask) X(sigset) X(sigsuspend) X(sigtimedwait) X(sigwait) X(sigwaitinfo) X(syscall)   \
  X(system) X(thrd_create) X(timer_create)
// clang-format on

namespace prof {

#define PROF_NEXT_ENUMERATOR(name) next_##name,
enum class NextFunction : uint8_t { PROF_NEXT_FUNCTIONS(PROF_NEXT_ENUMERATOR) count };

void* next_function(NextFunction function);

// Looks all of them up at once, since dlsym may not be called in a signal handler or after vfork.
void resolve_next_functions();

}  // namespace prof

#define PROF_NEXT(name) \
  reinterpret_cast<decltype(&::name)>(prof::next_function(prof::NextFunction::next_##name))
