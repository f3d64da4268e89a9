// The functions that our wrappers stand in front of, and the rest of libc that we use. They are looked up at
// run time, so the library needs no symbol that any glibc or musl lacks, and loads neither libdl nor
// libpthread.
#pragma once

#include <atomic>
#include <cstdint>

#define PROF_EXPORT extern "C" __attribute__((visibility("default")))

// clang-format off
#define PROF_NEXT_FUNCTIONS(X)                                                                              \
  /* Wrapped. */                                                                                            \
  X(_Fork) X(__longjmp_chk) X(__ppoll_chk) X(__sysv_signal) X(_exit) X(clone) X(daemon) X(dlclose)          \
  X(dlmopen) X(dlopen) X(epoll_pwait) X(epoll_pwait2) X(execve) X(execveat) X(execvpe) X(fexecve) X(fork)   \
  X(forkpty) X(mlockall) X(mq_notify) X(pidfd_spawn) X(pidfd_spawnp) X(popen) X(posix_spawn)                \
  X(posix_spawnp) X(ppoll) X(prctl) X(pselect) X(pthread_cancel) X(pthread_create) X(sigaction)             \
  X(sigaltstack) X(signal) X(sigset) X(sigsuspend) X(syscall) X(system) X(thrd_create) X(timer_create)      \
  X(kill) X(setns) X(unshare) X(pclose) X(wait) X(wait3) X(wait4) X(waitid) X(waitpid) X(exit)              \
  X(__libc_start_main)                                                                                      \
  /* Only used. */                                                                                          \
  X(__dls3) X(__libc_stack_end) X(__register_atfork) X(dlinfo) X(getauxval) X(pthread_atfork)               \
  X(pthread_attr_getstack) X(pthread_attr_getstacksize) X(pthread_getattr_np) X(pthread_key_create)         \
  X(pthread_key_delete) X(pthread_setspecific) X(siglongjmp)
// clang-format on

namespace prof {

#define PROF_NEXT_ENUMERATOR(name) next_##name,
enum class NextFunction : uint8_t { PROF_NEXT_FUNCTIONS(PROF_NEXT_ENUMERATOR) count };

// Looks up all that are still missing. It takes the loader's lock, so start-up does it for the wrappers,
// which may run in a signal handler or after vfork.
void resolve_next_functions();

// As of the last search.
bool has_next_function(NextFunction function);

// Searches again for one that is missing, since a part of libc may have been loaded since. Failing that, it
// gives a function that fails with ENOSYS.
void* next_function(NextFunction function);

}  // namespace prof

#define PROF_HAS_NEXT(name) prof::has_next_function(prof::NextFunction::next_##name)
#define PROF_NEXT_AS(name, like) \
  reinterpret_cast<decltype(&::like)>(prof::next_function(prof::NextFunction::next_##name))
#define PROF_NEXT(name) PROF_NEXT_AS(name, name)

namespace prof {

// That is a stage of musl's loader.
inline bool is_musl() { return PROF_HAS_NEXT(__dls3); }

}  // namespace prof
