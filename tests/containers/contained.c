// The program of the container tests. Its first argument names a function below.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

static char** arguments;

static void fail(int line, const char* condition) {
  fprintf(stderr, "line %d: %s (errno %d)\n", line, condition, errno);
  _exit(1);
}

static long thread_cpu_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

FRAME void burn(long ms) {
  for (const long end = thread_cpu_ms() + ms; thread_cpu_ms() < end;) {
    for (volatile int i = 0; i < 100000; ++i) continue;
  }
}

FRAME void in_main(void) { burn(100); }
FRAME void in_fork(void) { burn(100); }
FRAME void in_spawn(void) { burn(100); }
FRAME void at_last(void) { burn(100); }
FRAME void nap(void) { usleep(300000); }

FRAME void* in_thread(void* unused) {
  prctl(PR_SET_NAME, "worker");
  burn(100);
  nap();
  return unused;
}

static void reap(pid_t pid) {
  int status = -1;
  CHECK(waitpid(pid, &status, __WALL) == pid && status == 0);
}

static int reap_all(void) {
  int count = 0;
  while (wait(NULL) > 0) ++count;
  CHECK(errno == ECHILD);
  return count;
}

static void check_descriptors(void) {
  for (int fd = 3; fd < 64; ++fd) CHECK(fcntl(fd, F_GETFD) < 0);
}

// Three processes and four threads, with 0.4 s of CPU time.
static void work(void) {
  check_descriptors();
  in_main();
  pid_t pid = fork();
  if (pid == 0) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0);
    in_fork();
    exit(pthread_join(thread, NULL));
  }
  reap(pid);
  char* spawned[] = {arguments[0], "in_spawn", NULL};
  CHECK(posix_spawn(&pid, spawned[0], NULL, NULL, spawned, environ) == 0);
  reap(pid);
}

// Process 1 has no children but its own, and adopts orphans.
static void init(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  CHECK(getpid() == 1 && reap_all() == 0);
  check_descriptors();
  in_main();
  nap();
  CHECK(sigpending(&signals) == 0 && !sigismember(&signals, SIGCHLD));
  if (fork() == 0) {
    if (fork() == 0) in_fork();
    exit(0);
  }
  CHECK(reap_all() == 2);
  at_last();
}

static void kill_all(void) {
  in_main();
  const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGSTOP, SIGKILL};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; ++i) {
    signal(signals[i], SIG_DFL);
    CHECK(kill(-1, 0) < 0 && errno == ESRCH);
    const pid_t pid = fork();
    if (pid == 0) _exit(pause());
    int status = 0;
    CHECK(kill(-1, signals[i]) == 0 && waitpid(-1, &status, WUNTRACED) == pid);
    CHECK((WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status)) == signals[i]);
    if (WIFSTOPPED(status)) kill(pid, SIGKILL);
    CHECK(reap_all() == WIFSTOPPED(status));
  }
  at_last();
}

static void leave_child(void) {
  if (fork() == 0) burn(100000);
  at_last();
}

// The child is process 1 as well, and shares our memory.
static void vfork_process_1(void) {
  CHECK(unshare(CLONE_NEWPID) == 0);
  const pid_t pid = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (pid == 0) _exit(0);
  reap(pid);
  at_last();
}

static void crash(void) {
  burn(1000);
  __builtin_trap();
}

// Runs the rest of the arguments.
static int run_rest(void* unused) {
  (void)unused;
  execvp(arguments[2], arguments + 2);
  _exit(127);
}

static void launch(void) {
  in_main();
  run_rest(NULL);
}

static void clone_with(int flags) {
  static _Alignas(16) char stack[1 << 18];
  reap(clone(run_rest, stack + sizeof stack, CLONE_NEWNET | CLONE_NEWPID | SIGCHLD | flags, NULL));
  check_descriptors();
}

static void clone_fork(void) { clone_with(0); }
static void clone_vfork(void) { clone_with(CLONE_VM | CLONE_VFORK); }
static void clone_files(void) { clone_with(CLONE_FILES); }

static void* unshare_and_run(void* unused) {
  CHECK(unshare(CLONE_NEWNET) == 0);
  nap();
  const pid_t pid = fork();
  if (pid == 0) run_rest(NULL);
  reap(pid);
  return unused;
}

static void thread_unshares(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, unshare_and_run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

// Calls bind or connect with the public name of the recording whose number is the second argument.
static int open_socket(__typeof__(bind) call) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "prof-%s-p", arguments[2]);
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  CHECK(call(fd, (struct sockaddr*)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0);
  return fd;
}

// Asks to join without the secret, and is told nothing.
static void ask_to_join(void) {
  char message[48] = {0};
  const int fd = open_socket(connect);
  CHECK(write(fd, message, sizeof message) == sizeof message && read(fd, message, sizeof message) <= 0);
}

// Prints how many bytes each connection brings.
static void take_name(void) {
  const int fd = open_socket(bind);
  CHECK(listen(fd, 8) == 0);
  for (puts("listening"); fflush(stdout) == 0;) {
    char message[256];
    printf("got %zd\n", read(accept(fd, NULL, NULL), message, sizeof message));
  }
}

int main(int count, char** all) {
#define MODE(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } modes[] = {MODE(work),        MODE(in_spawn),        MODE(init),
               MODE(kill_all),    MODE(leave_child),     MODE(crash),
               MODE(launch),      MODE(clone_fork),      MODE(clone_vfork),
               MODE(clone_files), MODE(thread_unshares), MODE(ask_to_join),
               MODE(take_name),   MODE(vfork_process_1)};
  arguments = all;
  for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; ++i) {
    if (strcmp(all[1], modes[i].name) != 0) continue;
    modes[i].run();
    return 0;
  }
  return 2;
}
