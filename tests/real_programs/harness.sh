# shellcheck shell=bash
# What check.sh here and in tests/suites share. Source it with the arguments PROF NAME [RECORD OPTIONS]. It
# enters a temporary copy of the folder NAME and reads scenario.sh there, which may set:
#
#   needs           programs, without which the scenario is skipped
#   expect          a pattern that some folded stack must match
#   least_sampled   the percentage of CPU time that must be sampled, if not 90
#   prepare()       builds what the scenario runs
#   run()           what is profiled

prof=$(realpath "$1") name=$2
# shellcheck disable=SC2034
record_options=(-q -F 10000 "${@:3}")
cases_folder=$(realpath "$(dirname "$0")")
harness_folder=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

# Put before the name of one of the scenario's functions, this makes a command.
# shellcheck disable=SC2016,SC2034
scenario=(bash -c 'set -euo pipefail; source ./scenario.sh; "$@"' bash)
as_user=()

fail() {
  echo "$name: $*"
  tail -n 20 ./*.err 2>/dev/null || true
  exit 1
}

# These mean what they do in tests/support/skip.h.
skip() {
  echo "$name: SKIPPED: $*"
  exit 0
}

skip_for_machine() { skip "[machine] $*"; }

# For root, makes `as_user` a prefix that runs a command as nobody. The build may be in a folder that only root
# can read, so that user gets a copy.
use_ordinary_user() {
  ((EUID == 0)) || return 0
  as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$work")
  install -D "$prof" product/bin/prof
  install -D -t product/lib "${prof%/*}"/../lib/libprof{,-heap}.so
  prof=$work/product/bin/prof
  if ! chown -R 65534:65534 . || ! "${as_user[@]}" test -w "$work"; then
    skip_for_machine "cannot work in $work as nobody"
  fi
}

prepare_scenario() {
  declare -F prepare >/dev/null || return 0
  "${as_user[@]}" "${scenario[@]}" prepare || fail "cannot be prepared"
}

# require_stack PROFILE PATTERN [EXPORT OPTIONS]
require_stack() {
  "$prof" export "$1" --format folded "${@:3}" >stacks.folded || fail "cannot export $1"
  grep -q -E "$2" stacks.folded || fail "no stack of $1 matches $2"
}

# Requires a plausible share of the CPU time, and the expected stack. Sets `summary` and writes info.json.
check_profile() {
  "$prof" info "$1" --json >info.json || fail "cannot read $1"
  summary=$(python3 "$harness_folder/sampled_share.py" info.json "$least_sampled") || fail "$1: $summary"
  require_stack "$1" "${expect:?}"
}

clean_up() {
  local job
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  wait
  rm -rf "$work"
}

work=$(mktemp -d)
trap clean_up EXIT
cp "$cases_folder/$name"/* "$work"
cd "$work" || exit

needs=() expect='' least_sampled=90
# shellcheck source=/dev/null
source ./scenario.sh
for program in python3 "${needs[@]}"; do
  command -v "$program" >/dev/null || skip "$program is not installed"
done
