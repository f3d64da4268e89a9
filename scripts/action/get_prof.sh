#!/usr/bin/env bash
# Unpacks, finds or builds prof. Its output `path` is absolute.
set -euo pipefail
# With `uses: ./...` the action's checkout is the workspace, which must stay clean.
export PROF_BUILD_DIR=$RUNNER_TEMP/prof-build
# shellcheck source=scripts/action/step.sh
source "$(dirname "$(readlink -f "$0")")/step.sh"

# Sets `prof` to the one in the tarball.
unpack() {
  local tarball=$INPUT_TARBALL folder version
  folder=$(mktemp -d "$RUNNER_TEMP/prof-XXXXXX")
  if [[ $tarball == *://* ]]; then
    command -v curl >/dev/null || install_missing ca-certificates curl
    tarball=$folder/download.tar.gz
    # The URL may hold a token, so the message leaves it out.
    curl --fail --silent --show-error --location --retry 3 --output "$tarball" --url "$INPUT_TARBALL" ||
      fail "Cannot download the input tarball."
  fi
  [[ -f $tarball ]] || fail "The input tarball is '$tarball', which is not a file."
  prof=$folder/bin/prof
  if ! tar -C "$folder" --strip-components 1 -xzf - <"$tarball" || [[ ! -x $prof ]]; then
    fail "The input tarball is not one that scripts/package made."
  fi
  version=$("$prof" --version 2>&1) || fail "The tarball's prof does not run on this $(uname -m) runner: $version"
}

if [[ -n $INPUT_TARBALL ]]; then
  [[ -z $INPUT_PROF ]] || fail "Give the input prof or the input tarball, not both."
  unpack
elif ! prof=$(type -P -- "${INPUT_PROF:-prof}") || [[ ! -x $prof ]]; then
  [[ -z $INPUT_PROF ]] || fail "The input prof is '$INPUT_PROF', which is not a program."
  build_product
  prof=$build_dir/bin/prof
fi
set_output path "$(realpath "$prof")"

# compare.sh reads the result with it.
command -v jq >/dev/null || install_missing jq
command -v jq >/dev/null || fail "This action needs jq."
