// Runs a command, and writes when it began and ended (CLOCK_MONOTONIC) and its CPU time, all in seconds.
// Put between a profiler and the command, it separates the program's cost from the profiler's.
// usage: stopwatch FILE COMMAND...
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const long start = clock_ns(CLOCK_MONOTONIC);
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    _exit(127);
  }
  int status = 0;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 1;
  const long end = clock_ns(CLOCK_MONOTONIC);
  FILE* file = fopen(argv[1], "w");
  if (!file) return 1;
  fprintf(file, "%.6f %.6f %.6f\n", to_seconds(start), to_seconds(end),
          seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
  return fclose(file) != 0 || status != 0;
}
