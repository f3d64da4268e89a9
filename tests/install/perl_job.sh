#!/bin/bash
# usage: perl_job.sh PROF LIBRARY
#
# What a new user does first, with only what a bare Debian has. packages.sh runs it there, with perf events refused.
set -euo pipefail
prof=$1 library=$2
# shellcheck disable=SC2016
loop='$sum += $_ for 1 .. 2e7'
cd "$(mktemp -d)"

# expect TEXT COMMAND...: the command succeeds, and its output holds the text.
expect() {
  local output
  output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]] && return
  printf 'FAILED: expected "%s" from: %s\n%s\n' "$1" "${*:2}" "$output" >&2
  exit 1
}

expect 'timer clock' "$prof" record -o perl.prof -- perl -e "$loop"
expect Perl_runops "$prof" report perl.prof
expect 'main;perl_run;Perl_runops' "$prof" export perl.prof --format folded
"$prof" export perl.prof -o perl.html
expect Perl_runops cat perl.html

LD_PRELOAD=$library PROF_OUTPUT=preloaded.prof perl -e "$loop"
expect Perl_runops "$prof" report preloaded.prof

# shellcheck disable=SC2016
hoard='push @kept, "x" x 4e6 for 1 .. 9'
"$prof" record -q --heap -o heap.prof -- perl -e "$hoard"
expect Perl_safesys "$prof" export heap.prof --format folded --metric peak
LD_PRELOAD=${library%.so}-heap.so PROF_OUTPUT=preloaded-heap.prof perl -e "$hoard"
expect Perl_safesys "$prof" export preloaded-heap.prof --format folded --metric peak

# The first needs libunwind, which prof loads only now. In the second, prof runs itself.
expect 'same in all three' "$prof" record --check-unwind -o checked.prof -- perl -e "$loop"
expect 'pairs of runs' "$prof" compare --warmup 0 --max-runs 2 --threshold 1000% --base 'perl -e 1' --new 'perl -e 2'

# The program gets the user's own preloads, and none of what prof carries.
expect /libutil env LD_PRELOAD=libutil.so.1 "$prof" record -q -o maps.prof -- cat /proc/self/maps
"$prof" record -q -o maps.prof -- cat /proc/self/maps /proc/self/environ >seen
if grep -a -e /lib/prof/ -e /libexec/ -e LD_LIBRARY_PATH seen; then
  echo "FAILED: prof's own libraries reached the program" >&2
  exit 1
fi
