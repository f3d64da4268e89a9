#include "collector/base/thread.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "collector/base/error.h"

namespace prof::inline base {
namespace {

// libdw and the demanglers recurse, and keep large arrays on the stack.
constexpr size_t kUsualStackBytes = size_t{8} << 20;

}  // namespace

pid_t own_tid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGBUS, SIGSEGV, SIGFPE, SIGILL}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

std::thread start_thread(std::function<void()> work) {
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error&) {
    throw Error("cannot start a thread: out of threads or memory (see ulimit -u, ulimit -v and pids.max)");
  }
}

int run_with_usual_stack(const std::function<int()>& work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kUsualStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);

  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= kUsualStackBytes) return work();
  // The new thread stands in for this one, so it gets the signals.
  sigset_t all;
  sigset_t inherited;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &inherited);
  int result = 0;
  const auto stand_in = [&] {
    pthread_sigmask(SIG_SETMASK, &inherited, nullptr);
    result = work();
  };
  start_thread(stand_in).join();
  return result;
}

}  // namespace prof::inline base
