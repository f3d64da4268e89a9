// The program that the end-to-end tests profile. Each mode prints "ready PID" once it is under way.
//
//   compute MS [STATUS]   computes, prints "done" and exits with STATUS
//   until FILE            computes until FILE exists and a little longer, then prints "done"
//   signals               computes until SIGINT or SIGTERM and a little longer, then prints how many came
//   crash                 computes, then faults
//   secret TEXT           computes with TEXT reversed all over its stack
//   reload LIBRARY        runs the library's `work`, unloads it, and does so again once the file `again`
//   exists outlive FILE          exits, leaving a child that sleeps until FILE exists
#include "tests/programs/common.h"

static volatile sig_atomic_t signals;

static void count_signal(int sig) { signals += sig != 0; }

NOINLINE static void warm_up(void) {
  burn(60);
  KEEP();
}
NOINLINE static void compute(double ms) {
  burn(ms);
  KEEP();
}
NOINLINE static void wind_down(void) {
  burn(100);
  KEEP();
}

NOINLINE static void keep_secret(const char* text) {
  char copies[8192];
  const size_t length = strlen(text);
  for (size_t i = 0; i < sizeof copies; i++) copies[i] = text[length - 1 - i % length];
  USE(copies);
  burn(60);
  USE(copies);
}

static void run_library(const char* path) {
  void* library = load(path);
  for (int i = 0; i < 10; i++) call(library, "work");
  CHECK(dlclose(library) == 0);
  puts("unloaded");
  fflush(stdout);
}

static void leave_child(const char* file) {
  if (fork() != 0) return;
  for (int i = 0; i < 12000 && access(file, F_OK) != 0; i++) usleep(10000);
  _exit(0);
}

int main(int argc, char** argv) {
  const char *mode = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "";
  if (strcmp(mode, "signals") == 0) {
    handle(SIGINT, count_signal, 0);
    handle(SIGTERM, count_signal, 0);
  }
  warm_up();
  printf("ready %d\n", getpid());
  fflush(stdout);
  if (strcmp(mode, "compute") == 0) {
    compute(strtod(argument, NULL));
  } else if (strcmp(mode, "until") == 0) {
    while (access(argument, F_OK) != 0) compute(2);
    wind_down();
  } else if (strcmp(mode, "signals") == 0) {
    while (!signals) compute(2);
    wind_down();
    printf("signals: %d\n", signals);
  } else if (strcmp(mode, "crash") == 0) {
    wind_down();
    *(volatile char*)(guarded(1) - 1) = 0;
  } else if (strcmp(mode, "secret") == 0) {
    keep_secret(argument);
  } else if (strcmp(mode, "reload") == 0) {
    run_library(argument);
    while (access("again", F_OK) != 0) usleep(10000);
    run_library(argument);
  } else if (strcmp(mode, "outlive") == 0) {
    leave_child(argument);
  } else {
    FAIL("no such mode: %s", mode);
  }
  puts("done");
  return argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
}
