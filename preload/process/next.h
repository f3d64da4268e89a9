// The functions that our wrappers stand in front of: libc's, or those of the next preloaded library.
#pragma once

#include <atomic>
#include <cstdint>

#define PROF_EXPORT extern "C" __attribute__((visibility("default")))

// Exports a function named prof_versioned_* as one version of a symbol, which versions.map lists. With a
// single @, only a program that asks for that version finds it, so none finds a function that its libc lacks.
#define PROF_EXPORT_VERSION(symbol) extern "C" __attribute__((visibility("default"), symver(symbol)))

// clang-format off
// Those that every supported libc has, and then those of later ones.
#define PROF_NEXT_FUNCTIONS(X)                                                                              \
  X(_Fork) X(__longjmp_chk) X(__ppoll_chk) X(__sysv_signal) X(_exit) X(clone) X(dlclose) X(dlmopen)         \
  X(epoll_pwait) X(execve) X(execveat) X(execvpe) X(fexecve) X(mlockall) X(mq_notify) X(popen)              \
  X(posix_spawn) X(posix_spawnp) X(ppoll) X(prctl) X(pselect) X(pthread_cancel) X(pthread_create)           \
  X(sigaction) X(sigaltstack) X(siglongjmp) X(signal) X(sigset) X(sigsuspend) X(syscall) X(system)          \
  X(thrd_create) X(timer_create) X(kill) X(setns) X(unshare)                                                \
  X(epoll_pwait2) X(pidfd_spawn) X(pidfd_spawnp)
// clang-format on

namespace prof {

#define PROF_NEXT_ENUMERATOR(name) next_##name,
enum class NextFunction : uint8_t { PROF_NEXT_FUNCTIONS(PROF_NEXT_ENUMERATOR) count };

void* next_function(NextFunction function);

// Looks them up at once, since dlsym may not be called in a signal handler or after vfork.
void resolve_next_functions();

}  // namespace prof

#define PROF_NEXT_AS(name, like) \
  reinterpret_cast<decltype(&::like)>(prof::next_function(prof::NextFunction::next_##name))
#define PROF_NEXT(name) PROF_NEXT_AS(name, name)
