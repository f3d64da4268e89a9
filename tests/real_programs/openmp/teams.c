// Parallel loops, tasks, and nested teams, whose threads last only as long as their region.
#include <stdio.h>

__attribute__((noinline)) static long collatz_steps(long value) {
  long steps = 0;
  for (; value != 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}

static long sum_by_tasks(long first, long count) {
  long left = 0, right = 0;
  if (count <= 500) {
    for (long i = 0; i < count; i++) left += collatz_steps(first + i);
    return left;
  }
#pragma omp task shared(left)
  left = sum_by_tasks(first, count / 2);
  right = sum_by_tasks(first + count / 2, count - count / 2);
#pragma omp taskwait
  return left + right;
}

int main(void) {
  long by_loops = 0, by_tasks = 0, by_nested_teams = 0;
  for (long round = 0; round < 40; round++) {
#pragma omp parallel for schedule(dynamic, 100) reduction(+ : by_loops)
    for (long i = 1; i <= 10000; i++) by_loops += collatz_steps(round * 10000 + i);
  }
#pragma omp parallel
#pragma omp single
  by_tasks = sum_by_tasks(1, 400000);
#pragma omp parallel for reduction(+ : by_nested_teams)
  for (long round = 0; round < 10; round++) {
#pragma omp parallel for num_threads(2) reduction(+ : by_nested_teams)
    for (long i = 1; i <= 40000; i++) by_nested_teams += collatz_steps(round * 40000 + i);
  }
  printf("%ld %ld %ld\n", by_loops, by_tasks, by_nested_teams);
  return by_loops != by_tasks || by_loops != by_nested_teams;
}
