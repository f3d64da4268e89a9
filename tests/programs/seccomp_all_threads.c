// Confines all its threads at once through syscall(), as libseccomp does, with a filter that kills on the
// calls a profiler is likely to make. Then it starts and ends threads, forks, and computes in a coroutine.
// expect: early_worker;confined;burn
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define KILL(nr) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

enum { STACK = 64 << 10 };
static pthread_barrier_t step;

NOINLINE static void confined(void) {
  burn(60);
  KEEP();
}

NOINLINE static void* early_worker(void* arg) {
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  confined();
  KEEP();
  return arg;
}

static void* late_worker(void* arg) {
  burn(20);
  return arg;
}

static void confine(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                KILL(SYS_timer_create),
                                KILL(SYS_timer_settime),
                                KILL(SYS_timer_delete),
                                KILL(SYS_perf_event_open),
                                KILL(SYS_process_vm_readv),
                                KILL(SYS_sigaltstack),
                                KILL(SYS_socket),
                                KILL(SYS_sendmsg),
                                KILL(SYS_openat),
                                KILL(SYS_memfd_create),
                                KILL(SYS_getrusage),
                                KILL(SYS_prctl),
                                KILL(SYS_ioctl),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

static void run_coroutine(void) {
#ifdef __GLIBC__  // musl has no makecontext
  static ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = guarded(STACK), .ss_size = STACK};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, confined, 0);
  swapcontext(&caller, &coroutine);
#endif
}

int main(void) {
  static char buffer[256];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  pthread_barrier_init(&step, NULL, 2);
  pthread_t early = start_thread(early_worker, NULL);
  pthread_barrier_wait(&step);
  confine();
  pthread_barrier_wait(&step);
  pthread_join(early, NULL);
  pthread_join(start_thread(late_worker, NULL), NULL);
  const pid_t pid = fork();
  if (pid == 0) exit(late_worker(NULL) != NULL);
  reap(pid);
  run_coroutine();
  return ok();
}
