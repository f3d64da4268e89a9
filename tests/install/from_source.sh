#!/usr/bin/env bash
# usage: sudo tests/install/from_source.sh RELEASE [CTEST OPTIONS]
#
# Runs the README's two commands on the last commit in a bare Debian, such as trixie (13) or bookworm (12).
# The tree is kept in build/trees, or in the folder that PROF_TREES names, so a second run builds only what changed.
set -euo pipefail
# shellcheck source=tests/install/debian_tree.sh
source "$(dirname "$(readlink -f "$0")")/debian_tree.sh"
[[ ${1-} == [a-z]* ]] || die "name a release of Debian, such as trixie"

make_tree "$1" "$1-source"
shift
git init -q "$tree/prof"
git -C "$tree/prof" fetch -q "$root" HEAD
git -C "$tree/prof" checkout -q --force --detach FETCH_HEAD
# npm must trust whatever this machine trusts to reach its registry.
cp /etc/ssl/certs/ca-certificates.crt "$tree/etc/host-certificates.crt"

# With warnings as errors from the start, the second command does not compile the product again.
readme_command() { in_tree env -C /prof NODE_EXTRA_CA_CERTS=/etc/host-certificates.crt PROF_WERROR=ON "$@"; }

# shellcheck disable=SC2016
report=$(readme_command scripts/profile -o /tmp/perl.prof -- perl -e '$sum += $_ for 1 .. 2e7')
[[ $report == *Perl_runops* ]] || die "scripts/profile did not name perl's loop: $report"
readme_command scripts/test "$@"
