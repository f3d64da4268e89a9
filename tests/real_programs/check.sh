#!/usr/bin/env bash
# usage: check.sh PROF NAME [RECORD OPTIONS]
#
# Runs the scenario in the folder NAME alone and then under PROF at the highest rate, and requires the same
# output and status, and a profile. NAME/scenario.sh sets `needs` (programs) and `expect` (a pattern that
# some folded stack matches), perhaps `unprofiled` (a program that must be listed as such), and defines `run`
# and perhaps `prepare`. Both work in a temporary copy of the folder.
set -euo pipefail

prof=$(realpath "$1") name=$2
shift 2
highest_rate=10000
time_limit=200

fail() {
  echo "$name: $*"
  tail -n 20 ./*.err 2>/dev/null
  exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/$name"/* "$work"
cd "$work"

needs=() expect='' unprofiled=''
prepare() { :; }
# shellcheck source=/dev/null
source ./scenario.sh
for program in "${needs[@]}"; do
  if ! command -v "$program" >/dev/null; then
    echo "$name: SKIPPED: $program is not installed"
    exit 0
  fi
done
prepare

scenario=(bash -c 'set -euo pipefail; source ./scenario.sh; run')
timeout -k 5 $time_limit "${scenario[@]}" >alone.out 2>alone.err </dev/null || fail "fails without the profiler"
[[ -s alone.out ]] || fail "prints nothing to compare"
timeout -k 5 $time_limit "$prof" record -q -F $highest_rate -o run.prof "$@" -- "${scenario[@]}" \
  >profiled.out 2>profiled.err </dev/null || fail "exits with $? under the profiler"
diff alone.out profiled.out || fail "prints something else under the profiler"

"$prof" info run.prof --json >info.json
"$prof" export run.prof --format folded >run.folded
grep -q -E "${expect:?}" run.folded || fail "no stack matches $expect: $(cat info.json)"
if [[ $unprofiled ]]; then
  grep -q "\"path\".*$unprofiled" info.json || fail "$unprofiled is not listed as unprofiled: $(cat info.json)"
fi
echo "$name: ok, $(grep -o -E '"(samples|lost_samples|processes|complete_stacks)": ?[0-9.]+' info.json | xargs)"
