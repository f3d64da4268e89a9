#!/usr/bin/env bash
# usage: sudo tests/install/packages.sh [RELEASE...]
#
# Tries what scripts/package made in bare trees of Debian 11, 12 and 13 (bullseye, bookworm and trixie), and in a
# tree that has only musl: as an ordinary user, with perf events refused. The trees are kept in build/trees, or in the
# folder that PROF_TREES names.
set -euo pipefail
# shellcheck source=tests/install/debian_tree.sh
source "$(dirname "$(readlink -f "$0")")/debian_tree.sh"
(($#)) || set -- bullseye bookworm trixie

newest() { find "$build_dir" -maxdepth 1 -name "$1" -printf '%T@ %p\n' | sort -n | sed -n '$s/^[^ ]* //p'; }
tarball=$(newest 'prof-*.tar.gz')
deb=$(newest 'prof_*.deb')
[[ $tarball && $deb ]] || die "there are no packages in $build_dir; run scripts/package"

umask 022
here=$root/tests/install
install_missing gcc libc6-dev musl-tools
mkdir -p "$trees"
work=$(mktemp -d -p "$trees")
trap 'rm -rf --one-file-system "$work"' EXIT

# Gives $tree the tarball in /opt/prof, and the tools of the check in /check.
furnish_tree() {
  mkdir -p "$tree"/{opt/prof,check}
  tar -C "$tree/opt/prof" --strip-components 1 -xf "$tarball"
  cc -static -o "$tree/check/refuse_perf_events" "$here/refuse_perf_events.c"
  cp "$here/perl_job.sh" "$tree/check"
}

perl_job() {
  in_tree setpriv --reuid 65534 --regid 65534 --clear-groups /check/refuse_perf_events /check/perl_job.sh "$@"
}

for release; do
  make_tree "$release" "$release"
  cp -a "$tree" "$work/$release"
  tree=$work/$release
  furnish_tree
  perl_job /opt/prof/bin/prof /opt/prof/lib/libprof.so
  echo "passed: the tarball on $release"

  # Without this file, prof takes the system for one with no glibc.
  mv "$tree/etc/ld.so.cache" "$tree/check"
  perl_job /opt/prof/bin/prof /opt/prof/lib/libprof.so
  mv "$tree/check/ld.so.cache" "$tree/etc"
  echo "passed: the tarball with its own glibc on $release"

  rm -r "$tree/opt/prof"
  cp "$deb" "$tree/check/prof.deb"
  quietly in_tree dpkg --install /check/prof.deb
  perl_job prof libprof.so
  echo "passed: the .deb on $release"
done
