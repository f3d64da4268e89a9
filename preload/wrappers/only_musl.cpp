// In libprof-musl.so alone.
#include <dlfcn.h>
#include <pty.h>
#include <unistd.h>

#include <cstdlib>

#include "preload/handler/state.h"
#include "preload/process/lifetime.h"
#include "preload/process/modules.h"
#include "preload/process/rebinding.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

// For a function that calls fork inside libc, and may return in a new process.
template <class Fork>
int follow_fork(Fork run) {
  if (!is_active() || has_fork_handlers()) return run();
  const long parent = sys(SYS_getpid);
  before_fork();
  const int result = run();
  if (result == 0 || sys(SYS_getpid) != parent) after_fork_in_child();
  return result;
}

using Main = int (*)(int, char**, char**);
Main g_main;

int run_main(int count, char** arguments, char** environment) {
  // musl cannot tell by a symbol version whose `wait` is meant.
  if (is_active()) rebind_in_program("wait", address_of(prof_versioned_wait));
  const int code = g_main(count, arguments, environment);
  note_exit_code(code);
  return code;
}

}  // namespace
}  // namespace prof

// These two learn the exit code, which glibc tells an exit handler. The last four arguments are glibc's.
PROF_EXPORT int __libc_start_main(prof::Main main, int count, char** arguments, void* init,
                                  void* fini,  // NOLINT
                                  void* loader_fini, void* stack_end) {
  const auto next = PROF_NEXT(__libc_start_main);
  prof::g_main = main;
  return next(prof::is_musl() ? prof::run_main : main, count, arguments, init, fini, loader_fini, stack_end);
}

PROF_EXPORT void exit(int code) noexcept {
  prof::note_exit_code(code);
  PROF_NEXT(exit)(code);
  __builtin_unreachable();
}

// musl calls no hook when it loads a library. Unlike glibc, it does not ask who called, so only glibc needs
// the tail call.
PROF_EXPORT void* dlopen(const char* file, int flags) noexcept {
  const auto next = PROF_NEXT(dlopen);
  if (!prof::is_musl()) return next(file, flags);
  void* library = next(file, flags);
  prof::publish_module_changes();
  return library;
}

PROF_EXPORT pid_t fork() noexcept {
  return prof::follow_fork([] { return PROF_NEXT(fork)(); });
}

PROF_EXPORT int daemon(int keeps_directory, int keeps_descriptors) noexcept {
  return prof::follow_fork([&] { return PROF_NEXT(daemon)(keeps_directory, keeps_descriptors); });
}

PROF_EXPORT int forkpty(int* master, char* name, const termios* settings, const winsize* size) noexcept {
  return prof::follow_fork([&] { return PROF_NEXT(forkpty)(master, name, settings, size); });
}

// musl's loader sees no symbol whose version is not the default.

PROF_EXPORT pid_t _Fork() noexcept { return prof_versioned__Fork(); }

PROF_EXPORT int mq_notify(mqd_t queue, const sigevent* event) noexcept {
  return prof_versioned_mq_notify(queue, event);
}

PROF_EXPORT int pthread_cancel(pthread_t thread) { return prof_versioned_pthread_cancel(thread); }

PROF_EXPORT int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return prof_versioned_thrd_create(thread, routine, argument);
}

PROF_EXPORT int timer_create(clockid_t clock, sigevent* event, timer_t* timer) noexcept {
  return prof_versioned_timer_create(clock, event, timer);
}
