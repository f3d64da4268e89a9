#include "collector/capture/trial.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "collector/base/thread.h"
#include "collector/capture/thread_status.h"

namespace prof::capture {

pid_t start_trial(int (*calls)()) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (child == 0) {
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);  // no core file if a filter kills it
    syscall(SYS_exit_group, calls());
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

void try_filters(shared::Session& session) {
  const uint64_t filters = read_thread_status({getpid(), own_tid()}).value_or(ThreadStatus{}).seccomp_filters;
  const auto survives = [](int (*calls)()) {
    const pid_t child = start_trial(calls);
    int status = -1;
    if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
    return status == 0;
  };
  const auto copy_nothing = [] {
    for (const long call : {SYS_process_vm_readv, SYS_process_vm_writev})
      syscall(call, syscall(SYS_getpid), 0, 0, 0, 0, 0);
    return 0;
  };
  session.tried_filters = filters != 0 && survives(copy_nothing) ? filters : 0;
  // systemd's usual filter allows those two, but not this.
  if (filters != 0 && !survives([] { return static_cast<int>(syscall(SYS_mincore, 0, 0, nullptr)); }))
    session.flags |= shared::kNoMincore;
}

}  // namespace prof::capture
