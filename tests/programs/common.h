// Helpers shared by the hard programs. Include this before any other header.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lacking_functions.h"

// Keeps a function as a frame of its own, under its own name.
#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif
// Placed after a call, stops that call from becoming a tail call.
#define KEEP() __asm__ volatile("" ::: "memory")
// Makes the compiler treat a buffer as read and written.
#define USE(p) __asm__ volatile("" : : "r"(p) : "memory")

#define FAIL(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout), _exit(1))
#define CHECK(c) ((c) ? (void)0 : FAIL("line %d: %s is false (errno: %s)", __LINE__, #c, strerror(errno)))

static inline int ok(void) {
  puts("ok");
  fflush(stdout);
  return 0;
}

// These end the program, and mean what they do in tests/support/skip.h.
static inline void skip(const char* reason) {
  printf("SKIPPED: %s\n", reason);
  fflush(stdout);
  _exit(0);
}

static inline void skip_for_machine(const char* reason) {
  printf("SKIPPED: [machine] %s\n", reason);
  fflush(stdout);
  _exit(0);
}

static inline size_t page_bytes(void) { return sysconf(_SC_PAGESIZE); }

// The start of the first whole page in a buffer, which needs room for two.
static inline char* whole_page_in(char* buffer) { return buffer + (-(size_t)buffer & (page_bytes() - 1)); }

static inline sigset_t only(int sig) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, sig);
  return set;
}

static inline void change_mask(int how, int sig) {
  sigset_t set = only(sig);
  CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int sig) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, sig);
}

static inline int is_pending(int sig) {
  sigset_t pending;
  CHECK(sigpending(&pending) == 0);
  return sigismember(&pending, sig);
}

static inline void handle(int sig, void (*handler)(int), int flags) {
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_handler = handler;
  action.sa_flags = flags;
  CHECK(sigaction(sig, &action, NULL) == 0);
}

// Computes without any call, for about a third of a millisecond per million steps.
static inline void spin(long steps) {
  for (long i = 0; i < steps; i++) __asm__ volatile("" : "+r"(i));
}

// CPU time used by the calling thread, in microseconds.
static inline long long cpu_us(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1000000LL + t.tv_nsec / 1000;
}

// Computes for ms milliseconds of the calling thread's CPU time.
NOINLINE __attribute__((unused)) static void burn(double ms) {
  long long end = cpu_us() + (long long)(ms * 1000);
  do {
    spin(50000);
  } while (cpu_us() < end);
}

static inline pthread_t start_thread(void* (*fn)(void*), void* arg) {
  pthread_t t;
  int e = pthread_create(&t, NULL, fn, arg);
  if (e) FAIL("pthread_create: %s", strerror(e));
  return t;
}

// Waits for a child and requires that it exited with status 0.
static inline void reap(pid_t pid) {
  int status;
  CHECK(pid > 0);
  CHECK(waitpid(pid, &status, 0) == pid);
  if (WIFSIGNALED(status)) FAIL("child killed by: %s", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status)) FAIL("child exited with %d", WEXITSTATUS(status));
}

// Maps size usable bytes with an inaccessible page directly below, and another
// above the last usable page.
static inline char* guarded(size_t size) {
  size_t page = page_bytes();
  size = (size + page - 1) / page * page;
  char* p = (char*)mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(p != MAP_FAILED && mprotect(p + page, size, PROT_READ | PROT_WRITE) == 0);
  return p + page;
}

static inline void* load(const char* path) {
  void* h = dlopen(path, RTLD_NOW);
  if (!h) FAIL("dlopen: %s", dlerror());
  return h;
}

// Calls the function `void name(void)` in a loaded library.
static inline void call(void* lib, const char* name) {
  void (*fn)(void) = (void (*)(void))dlsym(lib, name);
  if (!fn) FAIL("dlsym: %s", dlerror());
  fn();
  KEEP();
}
