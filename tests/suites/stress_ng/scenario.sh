# shellcheck shell=bash disable=SC2034
needs=(stress-ng)
expect='stress-ng\+0x|stress_'
least_passed=65
# Many of the children end at once, are killed, or are made without libc.
least_sampled=50

# Those that use up memory or pids on purpose (bigheap, brk, forkheavy, mmapfork, oom-pipe, resources, stack,
# vforkmany) are left out, as are mlockmany, which stress-ng says may hang the machine, those that make random
# system calls, and those that need privileges.
stressors=(
  # Signals
  alarm bad-altstack fp-error itimer kill pidfd rlimit sigabrt sigchld sigfd sigfpe sigio signal signest sigpending
  sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer timerfd usersyscall
  # Processes and threads
  clone context daemon dynlib exec exit-group fork futex longjmp mutex nanosleep personality prctl pthread ptrace
  sem session sleep spawn switch vfork wait zombie
  # Memory
  fault madvise malloc membarrier memfd mincore mlock mmap mmapaddr mmapfixed mmapmany mprotect mremap
  msync munmap pagemove pkey remap shm shm-sysv stackmmap vm vm-addr vm-rw vm-segv vm-splice
)

limits=(
  --clone-max 32 --exec-max 16 --pthread-max 32 --sleep-max 32 --zombie-max 32 --malloc-max 1024
  --memfd-bytes 16M --mmap-bytes 16M --mremap-bytes 16M --msync-bytes 16M --vm-bytes 16M --timer-freq 10000
)

# stress-ng can succeed although its worker crashed at once, so a pass also needs some work done.
run() {
  (($#)) || set -- "${stressors[@]}"
  local stressor status
  for stressor; do
    status=0
    timeout -k 1 30 stress-ng "--$stressor" 1 --timeout 1 --verify --metrics-brief --oom-avoid "${limits[@]}" \
      >stressor.log 2>&1 || status=$?
    if ((status != 0)); then
      echo "$stressor exit-$status"
    elif grep -q ' fail: ' stressor.log; then
      echo "$stressor failure"
    elif grep -q -E "\] $stressor +[1-9]" stressor.log; then
      echo "$stressor ok"
    else
      echo "$stressor idle"
    fi
    grep -E ' (fail|error): ' stressor.log >&2 || true
  done
}

results() { cat; }
