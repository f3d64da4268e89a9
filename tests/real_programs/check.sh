#!/usr/bin/env bash
# usage: check.sh PROF NAME [RECORD OPTIONS]
#
# Runs the scenario in the folder NAME alone and then under PROF at the highest rate, and requires the same
# output, success, and a profile. Besides what harness.sh lists, NAME/scenario.sh may set:
#
#   unprofiled       a program that must be listed as such
#   expect_waiting   a pattern that some stack must match in a further run, with --wall
#   captured         non-empty for a further run with only LD_PRELOAD and PROF_IDLE, of which two captures must
#                    have the expected stack
#   refuses_root     non-empty if root must run it as another user
#   load() PID       a server's clients, which also stop it. PID lasts as long as `run`. They are not profiled,
#                    so that their time cannot make up for gaps in the server's.
set -euo pipefail

unprofiled='' expect_waiting='' captured='' refuses_root=''
# shellcheck source=tests/real_programs/harness.sh
source "$(dirname "$0")/harness.sh" "$@"
if [[ $refuses_root ]]; then use_ordinary_user; fi
prepare_scenario

# play LABEL [PREFIX...]: runs the scenario once, into LABEL.out.
play() {
  local label=$1 limited=(timeout -k 5 200 "${as_user[@]}") program
  shift
  "${limited[@]}" "$@" "${scenario[@]}" run >"$label.out" 2>"$label.err" </dev/null &
  program=$!
  : >load.out
  if declare -F load >/dev/null; then
    "${limited[@]}" "${scenario[@]}" load $program >load.out 2>load.err </dev/null &
    wait $! || fail "the clients exit with $? in the run '$label'"
  fi
  wait $program || fail "exits with $? in the run '$label'"
  cat load.out >>"$label.out"
}

# play_profiled LABEL [RECORD OPTIONS]
play_profiled() {
  play "$1" "$prof" record "${record_options[@]}" "${@:2}" -o "$1.prof" --
  diff alone.out "$1.out" || fail "prints something else in the run '$1'"
  check_profile "$1.prof"
}

# Takes one capture after another until the server has gone.
capture_repeatedly() {
  local count=0
  until [[ -s idle.pid ]] && grep -q memfd:prof- "/proc/$(<idle.pid)/maps"; do sleep 0.02; done
  while "${as_user[@]}" "$prof" capture "$(<idle.pid)" -q --for 150ms -o "capture$((++count)).prof"; do :; done
}

play_idle() {
  local library=libprof.so settings capture good=0 captures
  if [[ " ${record_options[*]} " == *" --heap "* ]]; then library=libprof-heap.so; fi
  settings=("LD_PRELOAD=${prof%/*}/../lib/$library" PROF_IDLE=1)
  if [[ " ${record_options[*]} " == *" --clock timer "* ]]; then settings+=(PROF_CLOCK=timer); fi
  capture_repeatedly 2>captures.log &
  captures=$!
  # shellcheck disable=SC2016
  play idle sh -c 'echo $$ >idle.pid; exec env "$@"' sh "${settings[@]}"
  wait $captures
  diff alone.out idle.out || fail "prints something else in the run 'idle'"
  for capture in capture*.prof; do
    "$prof" export "$capture" --format folded >stacks.folded 2>export.err || fail "cannot export $capture"
    if grep -q -E "$expect" stacks.folded; then ((++good)); fi
  done
  ((good >= 2)) || fail "only $good captures match $expect: $(cat captures.log)"
}

play alone
[[ -s alone.out ]] || fail "prints nothing to compare"
play_profiled profiled
if [[ $unprofiled ]]; then
  grep -q "\"path\".*$unprofiled" info.json || fail "$unprofiled is not listed as unprofiled: $(cat info.json)"
fi
if [[ $expect_waiting ]]; then
  play_profiled wall --wall
  require_stack wall.prof "$expect_waiting" --metric wall
fi
if [[ $captured ]]; then play_idle; fi
echo "$name: ok, $summary"
