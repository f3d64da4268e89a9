# shellcheck shell=bash disable=SC2034
needs=(/usr/bin/python3)
expect='_PyEval_EvalFrameDefault'
least_passed=700
# A process that ends within milliseconds spends much of its time before the library starts.
least_sampled=75
modules=(test_signal test_subprocess test_threading test_thread test_threadsignals test_os)

# The workers sleep for most of the time, so they need no core each.
run() {
  rm -f results.xml
  /usr/bin/python3 -m test -j3 --junit-xml "$PWD/results.xml" "${@/#/--match=}" "${modules[@]}"
}

results() { python3 junit_results.py results.xml; }
