// A service of two processes, steered by files in its folder. Both compute in `morning` until the file `noon`
// exists, and then in `evening` until `stop` does. The child takes a title, and a thread sleeps throughout.
//
// It prints "ready PID", "evening" from each process, and at the end how often the sleep was interrupted.
// With an argument, it then waits for its CPU timer to have an interval of that many ms, and prints the
// interval. The variable QUIRK may ask for "sleepers", or for a "filter" on timer_settime at noon.
#include "tests/programs/common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "preload/prof.h"

static int stopped[2];
static int interruptions;

NOINLINE static void morning(void) {
  burn(2);
  KEEP();
}
NOINLINE static void evening(void) {
  burn(2);
  KEEP();
}

NOINLINE static void* sleeper(void* unused) {
  struct pollfd source = {stopped[0], POLLIN, 0};
  while (poll(&source, 1, -1) < 0) interruptions++;
  return unused;
}

static void say(const char* line) {
  puts(line);
  fflush(stdout);
}

static int has_quirk(const char* name) {
  const char* quirk = getenv("QUIRK");
  return quirk != NULL && strcmp(quirk, name) == 0;
}

static void forbid_setting_timers(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_settime, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof code / sizeof *code, code};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

NOINLINE static void serve(void) {
  prof_begin_span("day");
  prof_set_label("time", "morning");
  while (access("noon", F_OK) != 0 && access("stop", F_OK) != 0) morning();
  prof_set_label("time", "evening");
  if (has_quirk("filter")) forbid_setting_timers();
  say("evening");
  while (access("stop", F_OK) != 0) evening();
  prof_end_span();
}

// The library's timer is the process's first. One that is stopped counts as 0.
static long timer_interval_ms(void) {
  struct itimerspec setting;
  CHECK(syscall(SYS_timer_gettime, 0, &setting) == 0);
  if (setting.it_value.tv_sec == 0 && setting.it_value.tv_nsec == 0) return 0;
  return (setting.it_interval.tv_nsec + 999999) / 1000000;
}

int main(int argc, char** argv) {
  const long awaited_ms = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
  int titled[2];
  CHECK(pipe(stopped) == 0 && pipe(titled) == 0);
  pthread_t thread;
  for (int i = 0; has_quirk("sleepers") && i < 100; i++)
    CHECK(pthread_create(&thread, NULL, sleeper, NULL) == 0);
  const pid_t child = fork();
  if (child == 0) {
    snprintf(argv[0], strlen(argv[0]) + 1, "server: worker");
    CHECK(write(titled[1], "", 1) == 1);
    serve();
    return 0;
  }
  char byte;
  CHECK(pthread_create(&thread, NULL, sleeper, NULL) == 0 && read(titled[0], &byte, 1) == 1);
  printf("ready %d\n", getpid());
  fflush(stdout);
  serve();
  CHECK(write(stopped[1], "", 1) == 1 && pthread_join(thread, NULL) == 0 && waitpid(child, NULL, 0) == child);
  printf("interruptions: %d\n", interruptions);
  if (awaited_ms < 0) return 0;
  for (int i = 0; i < 4000 && timer_interval_ms() != awaited_ms; i++) burn(5);
  printf("timer: %ld ms\n", timer_interval_ms());
  return 0;
}
