# shellcheck shell=bash disable=SC2034
needs=(gcc)
expect='_omp_fn.*collatz_steps'
prepare() { gcc -O1 -g -fopenmp teams.c -o teams; }

run() {
  export OMP_MAX_ACTIVE_LEVELS=2
  OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive ./teams
  OMP_NUM_THREADS=2 OMP_PROC_BIND=true ./teams
}
