#!/usr/bin/env bash
# usage: check.sh PROF NAME [RECORD OPTIONS]
#
# Runs the suite in the folder NAME bare and then under PROF, and requires the same result of each test. Besides
# what real_programs/harness.sh lists, NAME/scenario.sh sets:
#
#   least_passed    how many tests must pass in the bare run
#   run() TEST...   runs the tests named, or all of them
#   results()       reads what `run` printed, and prints "TEST RESULT" for each test. A pass is "ok".
set -euo pipefail

# shellcheck source=tests/real_programs/harness.sh
source "$(dirname "$0")/../real_programs/harness.sh" "$@"

# A test that differs runs again, to find out whether it is flaky without the profiler too.
most_reruns=5

# The suites signal whole process groups, and pids that may have been reused. A process group can reach across
# pid namespaces, so they also get a session. The shell is process 1, and reaps orphans.
use_ordinary_user
isolated=(unshare --pid --ipc --mount-proc --fork --kill-child)
((EUID == 0)) || isolated+=(--map-current-user)
isolated+=(setsid bash -c '"$@"; exit' bash "${as_user[@]}" env TMPDIR="$work")
refusal=$("${isolated[@]}" true 2>&1) || skip_for_machine "cannot make a pid namespace: $refusal"
prepare_scenario

# play bare|profiled [TEST...]: adds a paragraph to LABEL.results, with a line for each test and for the exit status.
play() {
  local label=$1 recorder=() status=ok
  shift
  if [[ $label == profiled ]]; then recorder=("$prof" record "${record_options[@]}" -o run.prof --); fi
  timeout -k 1 600 "${isolated[@]}" "${recorder[@]}" "${scenario[@]}" run "$@" \
    >"$label.out" 2>"$label.err" </dev/null &
  wait $! || status=$?
  [[ $status != 124 && $status != 137 ]] || fail "the $label run took too long, or was killed: $(tail "$label.out")"
  results <"$label.out" >>"$label.results" || fail "the $label run left no results: $(tail "$label.out")"
  printf '(status) %s\n\n' $status >>"$label.results"
}

compare() { python3 "$cases_folder/compare.py" "$1" bare.results profiled.results; }

play bare
passed=$(grep -c '^[^(].* ok$' bare.results || true)
((passed >= ${least_passed:?})) || fail "only $passed tests pass without the profiler: $(tail bare.out)"
play profiled
mv run.prof whole.prof || fail "the profiled run left no profile"

for ((rerun = 0; rerun < most_reruns; rerun++)); do
  compare names >differing.txt && break
  mapfile -t differing <differing.txt
  echo "$name: running again: ${differing[*]:-everything}"
  play bare "${differing[@]}"
  play profiled "${differing[@]}"
done
verdicts=$(compare verdicts) || fail "results differ"$'\n'"$verdicts"
if [[ $verdicts ]]; then echo "$verdicts"; fi
check_profile whole.prof
echo "$name: ok, $passed tests pass, $summary"
