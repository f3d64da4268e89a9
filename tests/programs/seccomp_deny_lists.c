// Forbids the calls that read another process, and then starts programs, which inherit the filter unseen. At
// last it forbids all its threads to return from a signal handler.
// expect: main;started;burn
// warning: a seccomp filter forbids returning
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static volatile int confined;

static void kill_on(unsigned call) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){4, rules}) == 0);
}

NOINLINE static void started(void) {
  burn(60);
  KEEP();
}

static void* worker(void* unused) {
  while (!confined) burn(1);
  burn(200);
  return unused;
}

int main(int argc, char** argv) {
  if (argc > 1) return started(), 0;
  kill_on(SYS_process_vm_readv);
  kill_on(SYS_process_vm_writev);
  CHECK(setenv("SELF", argv[0], 1) == 0 && system("exec \"$SELF\" again") == 0);
  const pthread_t thread = start_thread(worker, NULL);
  burn(20);
  kill_on(SYS_rt_sigreturn);
  confined = 1;
  CHECK(pthread_join(thread, NULL) == 0);
  return ok();
}
