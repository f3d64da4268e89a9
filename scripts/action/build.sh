#!/usr/bin/env bash
# Runs the user's build commands in each side's tree.
set -euo pipefail
# shellcheck source=scripts/action/step.sh
source "$(dirname "$(readlink -f "$0")")/step.sh"

# build_side SIDE TITLE
build_side() {
  local status=0
  echo "::group::Build $2"
  bash -o pipefail -c ". $(sh_word "$SIDES_FOLDER/$1.sh"); $INPUT_BUILD" || status=$?
  echo "::endgroup::"
  ((status == 0)) || fail "The build of $2 failed with status $status."
}

build_side new "the new commit"
build_side old "the base"
