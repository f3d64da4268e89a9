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

uint64_t count_tried_filters() {
  const uint64_t filters = read_thread_status({getpid(), own_tid()}).value_or(ThreadStatus{}).seccomp_filters;
  if (filters == 0) return 0;
  const pid_t child = start_trial([] {
    for (const long call : {SYS_process_vm_readv, SYS_process_vm_writev})
      syscall(call, syscall(SYS_getpid), 0, 0, 0, 0, 0);
    return 0;
  });
  int status = -1;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
  return status == 0 ? filters : 0;
}

}  // namespace prof::capture
