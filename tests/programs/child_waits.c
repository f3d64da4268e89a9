// Waits for children in the ways that a wrapper could spoil: with bad and null pointers, for stops, in a
// signal handler, after vfork, and in a thread that is cancelled.
// expect: main;burn
#include "common.h"

#include <sys/resource.h>

static volatile sig_atomic_t handled_status = -1;

static pid_t child_that_exits(int code) {
  const pid_t pid = fork();
  if (pid == 0) _exit(code);
  return pid;
}

static void reap_in_handler(int signal) {
  (void)signal;
  int status;
  if (waitpid(-1, &status, WNOHANG) > 0) handled_status = status;
}

static void* wait_for_ever(void* pid) {
  waitpid(*(pid_t*)pid, NULL, 0);
  return NULL;
}

static void check_pointers(void) {
  pid_t pid = child_that_exits(1);
  errno = EDOM;
  CHECK(waitpid(pid, NULL, 0) == pid && errno == EDOM);
  pid = child_that_exits(2);
  CHECK(waitpid(pid, (int*)8, 0) == -1 && errno == EFAULT);
  int status = 77;
  CHECK(wait(&status) == -1 && errno == ECHILD && status == 77);
  pid = child_that_exits(3);
  siginfo_t info;
  CHECK(waitid(P_PID, pid, &info, WEXITED | WNOWAIT) == 0 && info.si_pid == pid && info.si_status == 3);
  struct rusage usage = {.ru_maxrss = -1};
  CHECK(wait4(pid, &status, 0, &usage) == pid && status == 3 << 8 && usage.ru_maxrss >= 0);
}

static void check_running_child(void) {
  pid_t pid = fork();
  while (pid == 0) pause();
  int status = 77;
  CHECK(waitpid(pid, &status, WNOHANG) == 0 && status == 77);
  kill(pid, SIGSTOP);
  CHECK(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
  kill(pid, SIGCONT);
  CHECK(waitpid(pid, &status, WCONTINUED) == pid && WIFCONTINUED(status));
  pthread_t thread;
  void* result;
  CHECK(pthread_create(&thread, NULL, wait_for_ever, &pid) == 0);
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  kill(pid, SIGKILL);
  CHECK(wait3(&status, 0, NULL) == pid && status == SIGKILL);
}

static void check_after_vfork(void) {
  const pid_t pid = vfork();
  if (pid == 0) _exit(waitpid(-1, NULL, WNOHANG) == -1 ? 9 : 1);
  int status;
  CHECK(waitpid(pid, &status, 0) == pid && status == 9 << 8);
}

int main(void) {
  burn(60);
  check_pointers();
  check_running_child();
  check_after_vfork();
  CHECK(system(NULL) != 0 && system("exit 5") == 5 << 8 && pclose(popen("exit 6", "r")) == 6 << 8);
  signal(SIGCHLD, reap_in_handler);
  child_that_exits(7);
  while (handled_status == -1) usleep(1000);
  CHECK(handled_status == 7 << 8);
  return ok();
}
