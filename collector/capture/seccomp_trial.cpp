#include "collector/capture/seccomp_trial.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "collector/capture/clocks/thread_status.h"

namespace prof {

uint64_t count_tried_filters() {
  const uint64_t filters = read_thread_status({getpid(), gettid()}).value_or(ThreadStatus{}).seccomp_filters;
  if (filters == 0) return 0;
  // It sends no SIGCHLD, and makes only system calls.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (child == 0) {
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);  // no core file if a filter kills us
    for (const long call : {SYS_process_vm_readv, SYS_process_vm_writev})
      syscall(call, syscall(SYS_getpid), 0, 0, 0, 0, 0);
    syscall(SYS_exit_group, 0);
  }
  int status = -1;
  return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child && status == 0 ? filters
                                                                                                  : 0;
}

}  // namespace prof
