// Computes in several threads that signal themselves, then takes a timer's signal and a fault, and forks.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kThreads = 3, kRounds = 50 };

static atomic_int received[NSIG];
static sigjmp_buf after_fault;

static void count(int signal) { received[signal]++; }

static void recover(int signal) { siglongjmp(after_fault, signal); }

static unsigned long mix(unsigned long value) {
  for (int i = 0; i < 1000000; i++) value = value * 6364136223846793005UL + (value >> 33);
  return value;
}

static void* work(void* result) {
  unsigned long* value = result;
  for (int round = 0; round < kRounds; round++) {
    *value = mix(*value);
    pthread_kill(pthread_self(), round % 2 ? SIGUSR1 : SIGURG);
  }
  return NULL;
}

int main(void) {
  const int counted[] = {SIGUSR1, SIGURG, SIGALRM};
  for (int i = 0; i < 3; i++) sigaction(counted[i], &(struct sigaction){.sa_handler = count}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL);

  pthread_t threads[kThreads];
  unsigned long values[kThreads] = {1, 2, 3};
  for (int i = 0; i < kThreads; i++) {
    if (pthread_create(&threads[i], NULL, work, &values[i]) != 0) return 1;
  }
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);

  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
  while (!received[SIGALRM]) continue;

  volatile char* forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (sigsetjmp(after_fault, 1) == 0) return *forbidden + 1;

  const pid_t child = fork();
  if (child == 0) _exit(mix(values[0]) % 100);
  int status = 0;
  if (waitpid(child, &status, 0) != child) return 1;

  printf("%lx, child %#x\n", values[0] ^ values[1] ^ values[2], status);
  for (int i = 0; i < 3; i++) printf("signal %d: %d\n", counted[i], received[counted[i]]);
  return 0;
}
