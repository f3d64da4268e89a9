#!/usr/bin/env bash
# Runs prof compare on the two sides, and exits as it does. The outputs are `verdict`, `change`, `page` and `json`.
set -euo pipefail
# shellcheck source=scripts/action/step.sh
source "$(dirname "$(readlink -f "$0")")/step.sh"

# add_flag NAME true|false
add_flag() {
  case ${2,,} in
    true) options+=("--$1") ;;
    false) ;;
    *) fail "The input $1 is '$2', but must be true or false." ;;
  esac
}

add_value() { [[ -z $2 ]] || options+=("--$1" "$2"); }

command_for() { printf '. %s; %s' "$(sh_word "$SIDES_FOLDER/$1.sh")" "$INPUT_RUN"; }

# GitHub does not enforce `required`.
[[ $INPUT_RUN == *[![:space:]]* ]] || fail "The input run is empty. Give the command to measure."

page=$SIDES_FOLDER/diff.html json=$SIDES_FOLDER/result.json
options=(--base "$(command_for old)" --new "$(command_for new)" --html "$page" --json "$json")
add_flag together "$INPUT_TOGETHER"
add_flag strict "$INPUT_STRICT"
add_value threshold "$INPUT_THRESHOLD"
add_value budget "$INPUT_BUDGET"
add_value metric "$INPUT_METRIC"
# xargs honours quotes, and unlike eval it expands nothing.
xargs -r printf '%s\0' <<<"$INPUT_OPTIONS" >"$SIDES_FOLDER/options" || fail "The input options has an unmatched quote."
mapfile -d '' -O "${#options[@]}" options <"$SIDES_FOLDER/options"

# prof makes the files of its annotations relative to GITHUB_WORKSPACE.
status=0
GITHUB_WORKSPACE=$(realpath "$SIDES_FOLDER/new-repository") "$INPUT_PROF" compare "${options[@]}" || status=$?

if [[ -e $page ]]; then set_output page "$page"; fi
if [[ -e $json ]]; then
  set_output json "$json"
  set_output verdict "$(jq -r .verdict "$json")"
  set_output change "$(jq -r '.change.estimate // ""' "$json")"
fi
((status < 2)) || annotate error "prof compare failed with status $status. The step's log says why."
exit "$status"
