# shellcheck shell=bash disable=SC2034
needs=(mono mcs)
expect='mono_'
prepare() { mcs Churn.cs; }

run() {
  mono Churn.exe
  # In this mode the garbage collector stops every thread with a signal.
  MONO_THREADS_SUSPEND=preemptive mono Churn.exe
}
