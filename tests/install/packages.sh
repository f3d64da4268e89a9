#!/usr/bin/env bash
# usage: sudo tests/install/packages.sh
#
# As an ordinary user, builds a clone of the last commit and runs the main job from it. Then, with the clone
# deleted, does the job from the moved tarball and from the .deb, which is installed for the purpose and
# removed again. CTest leaves this out: it builds from nothing, and changes the system.
set -euo pipefail
# shellcheck source=tests/install/main_job.sh
source "$(dirname "$(readlink -f "$0")")/main_job.sh"

((EUID == 0)) || fail "installing the .deb needs root"
! dpkg -s prof >/dev/null 2>&1 || fail "a package named prof is installed already, and this would remove it"

git clone -q --bare --no-hardlinks "$(git -C "$here" rev-parse --show-toplevel)" "$work/prof.git"
chown -R 65534:65534 "$work/prof.git"
as_user git clone -q "file://$work/prof.git" clone
as_user clone/scripts/profile -o script.prof -- ./app | grep busy_work >/dev/null
[[ -s $work/script.html ]] || fail "scripts/profile wrote no page"
main_job "$work/clone/build/bin/prof" "$work/clone/build/lib/libprof.so"
echo "passed: a build of a clone"

as_user cmake --build clone/build --target package >/dev/null
mv "$work"/clone/build/prof*.{deb,tar.gz} "$work"
rm -rf "$work/clone" "$work/prof.git"

as_user mkdir unpacked
as_user tar -C unpacked -xzf "$work"/prof-*.tar.gz
mv "$work"/unpacked/prof-* "$work/moved"
main_job "$work/moved/bin/prof" "$work/moved/lib/libprof.so"
rm -rf "$work/moved"
echo "passed: the moved tarball"

apt_get() { DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -y -qq "$@" >/dev/null; }
trap 'apt_get purge prof; rm -rf "$work"' EXIT
apt_get install "$work"/prof_*.deb
dpkg-query -W -f 'Depends: ${Depends}\n' prof | grep libdw1 || fail "the .deb does not depend on libdw1"
main_job prof libprof.so
echo "passed: the .deb"
