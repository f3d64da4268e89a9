// ender END TAG             ends in that way; the tag tells its row from the others
// ender WAY PROGRAM END     starts PROGRAM END WAY and learns of its end in that way
// ender all PROGRAM END     does so in each way that reaps the child
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int* volatile g_nowhere;

static int is(const char* word, const char* other) { return strcmp(word, other) == 0; }

__attribute__((noinline)) void last_work(void) {
  while (clock() < CLOCKS_PER_SEC / 20) {
    for (volatile int i = 0; i < 1000000; i++) continue;
  }
}

static ssize_t crash_in_write(void* cookie, const char* bytes, size_t size) {
  (void)cookie, (void)bytes, (void)size;
  abort();
}

static int end(const char* how) {
  // One byte also stops a core that would be piped to a program.
  setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
  if (is(how, "exit")) exit(3);
  if (is(how, "_exit")) _exit(4);
  if (is(how, "raw")) syscall(SYS_exit_group, 5);
  if (is(how, "return")) return 256 + 6;
  if (is(how, "abort")) abort();
  if (is(how, "term")) raise(SIGTERM);
  if (is(how, "kill")) raise(SIGKILL);
  if (is(how, "flush")) fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = crash_in_write}));
  if (is(how, "busy")) last_work();
  if (is(how, "busy") || is(how, "segv")) *g_nowhere = 0;
  return 0;
}

static void* run_system(void* command) { return system(command) == -1 ? command : NULL; }

static void run_shells(const char* way, const char* program, const char* how) {
  char command[4096];
  snprintf(command, sizeof command, "exec '%s' %s %s", program, how, way);
  if (is(way, "system")) run_system(command);
  if (is(way, "popen")) pclose(popen(command, "r"));
  if (is(way, "two_popens")) {
    FILE* first = popen(command, "r");
    FILE* second = popen(command, "r");
    pclose(second);
    pclose(first);
  }
  if (is(way, "two_systems")) {
    pthread_t other;
    pthread_create(&other, NULL, run_system, command);
    run_system(command);
    pthread_join(other, NULL);
  }
}

static pid_t start(const char* way, char** words) {
  pid_t pid = 0;
  if (is(way, "spawn")) return posix_spawn(&pid, words[0], NULL, NULL, words, environ) == 0 ? pid : -1;
  if (is(way, "vfork")) {
    if ((pid = vfork()) != 0) return pid;
  } else if ((pid = fork()) != 0) {
    return pid;
  }
  execv(words[0], words);
  _exit(127);
}

static void run(char* way, char* program, char* how) {
  if (strstr(way, "system") || strstr(way, "popen")) return run_shells(way, program, how);
  const pid_t pid = start(way, (char*[]){program, how, way, NULL});
  int status;
  siginfo_t info;
  if (is(way, "wait")) {
    wait(NULL);
  } else if (is(way, "wait3")) {
    wait3(&status, 0, NULL);
  } else if (is(way, "wait4")) {
    wait4(pid, NULL, 0, NULL);
  } else if (is(way, "waitid")) {
    waitid(P_PID, pid, &info, WEXITED);
  } else if (is(way, "raw_wait4")) {
    syscall(SYS_wait4, pid, &status, 0, NULL);
  } else if (is(way, "raw_waitid")) {
    syscall(SYS_waitid, P_PID, pid, NULL, WEXITED, NULL);
  } else {
    waitpid(pid, &status, 0);
  }
}

int main(int count, char** words) {
  if (count < 4) return end(words[1]);
  char* ways[] = {"wait",  "wait3", "wait4",  "waitid", "waitpid",    "raw_wait4",  "raw_waitid",
                  "vfork", "spawn", "system", "popen",  "two_popens", "two_systems"};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    if (is(words[1], "all") || is(words[1], ways[i])) run(ways[i], words[2], words[3]);
  }
  return 0;
}
