#!/usr/bin/env bash
# Finds or builds prof. Its output `path` is absolute.
set -euo pipefail
# With `uses: ./...` the action's checkout is the workspace, which must stay clean.
export PROF_BUILD_DIR=$RUNNER_TEMP/prof-build
# shellcheck source=scripts/action/step.sh
source "$(dirname "$(readlink -f "$0")")/step.sh"

if ! prof=$(type -P -- "${INPUT_PROF:-prof}") || [[ ! -x $prof ]]; then
  [[ -z $INPUT_PROF ]] || fail "The input prof is '$INPUT_PROF', which is not a program."
  build_product
  prof=$build_dir/bin/prof
fi
set_output path "$(realpath "$prof")"

# compare.sh reads the result with it.
command -v jq >/dev/null || install_missing jq
command -v jq >/dev/null || fail "This action needs jq."
