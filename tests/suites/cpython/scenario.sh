# shellcheck shell=bash disable=SC2034
needs=(/usr/bin/python3)
expect='_PyEval_EvalFrameDefault;.*TestCase._callTestMethod;.*\.test_'
least_passed=1600
# A process that ends within milliseconds spends much of its time before the library starts.
least_sampled=75
modules=(test_signal test_subprocess test_threading test_thread test_threadsignals test_os)
# These make, suspend, inspect and free the frames and code that the handler reads.
modules+=(test_asyncgen test_code test_coroutines test_exceptions test_fork1 test_frame test_gc test_generators
  test_interpreters test_sys_setprofile test_sys_settrace test_traceback test_unicode_identifiers)

# The workers sleep for most of the time, so they need no core each.
run() {
  rm -f results.xml
  /usr/bin/python3 -m test -j3 --junit-xml "$PWD/results.xml" "${@/#/--match=}" "${modules[@]}"
}

results() { python3 junit_results.py results.xml; }
