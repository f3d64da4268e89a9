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
install_missing gcc libc6-dev musl-tools openssl python3
mkdir -p "$trees"
work=$(mktemp -d -p "$trees")
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$work/key" -out "$work/mock.crt" 2>/dev/null
cat "$work/mock.crt" >>"$work/key"
"$root/tests/remote/mock_pyroscope.py" --certificate "$work/key" >"$work/pushed" &
mock=$!
trap 'kill "$mock"; rm -rf --one-file-system "$work"' EXIT

# Gives $tree the tarball in /opt/prof, and the tools of the check in /check.
furnish_tree() {
  mkdir -p "$tree"/{opt/prof,check}
  tar -C "$tree/opt/prof" --strip-components 1 -xf "$tarball"
  cc -static -o "$tree/check/refuse_perf_events" "$here/refuse_perf_events.c"
  cp "$here"/{perl,remote}_job.sh "$tree/check"
}

as_user() { in_tree setpriv --reuid 65534 --regid 65534 --clear-groups /check/refuse_perf_events "$@"; }
perl_job() { as_user /check/perl_job.sh "$@"; }
remote_job() { as_user /check/remote_job.sh "$1" "https://127.0.0.1:$(sed -n 's/^port //p' "$work/pushed")"; }

# Only the tree's own store of certificates vouches for the mock.
push_with_system_libcurl() {
  local before
  install -D "$work/mock.crt" "$tree/usr/local/share/ca-certificates/mock.crt"
  quietly in_tree apt-get update
  quietly in_tree apt-get install -y --no-install-recommends ca-certificates libcurl4
  before=$(grep -c Perl_runops "$work/pushed" || true)
  remote_job "$1"
  (($(grep -c Perl_runops "$work/pushed") > before)) || die "no profile reached the mock"
}

for release; do
  make_tree "$release" "$release"
  cp -a "$tree" "$work/$release"
  tree=$work/$release
  furnish_tree
  perl_job /opt/prof/bin/prof /opt/prof/lib/libprof.so
  remote_job /opt/prof/bin/prof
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
  push_with_system_libcurl prof
  echo "passed: the .deb on $release"
done

# Like Alpine, this has musl and BusyBox, and no glibc.
tree=$work/musl
furnish_tree
mkdir -m 1777 "$tree"/{bin,dev,lib,proc,tmp}
cp /lib/ld-musl-*.so.1 "$tree/lib"
mknod -m 666 "$tree/dev/null" c 1 3
musl-gcc -O1 -g -o "$tree/check/app" "$here/app.c"
musl-gcc -shared -Wl,--no-as-needed -o "$tree/lib/libusers.so" -xc /dev/null
(cd "$work" && quietly apt-get download busybox-static && dpkg-deb -x busybox-static_*.deb busybox)
cp "$(find "$work/busybox" -type f -path '*/bin/busybox')" "$tree/bin/sh"

unshare --mount --pid --kill-child --root "$tree" --wd /tmp --mount-proc --setuid 65534 --setgid 65534 \
  /check/refuse_perf_events /bin/sh -e <<'END' || die "the tarball failed where there is only musl"
prof=/opt/prof/bin/prof
LD_PRELOAD=/lib/libusers.so $prof record -q -o app.prof -- /check/app
$prof report app.prof | grep -q busy_work
$prof export app.prof -o app.html
grep -q busy_work app.html
LD_PRELOAD=/opt/prof/lib/libprof-musl.so PROF_OUTPUT=preloaded.prof /check/app
$prof report preloaded.prof | grep -q busy_work
$prof record -q --heap -o heap.prof -- /check/app
$prof export heap.prof --format folded --metric leaked | grep -q busy_work
LD_PRELOAD=/opt/prof/lib/libprof-heap-musl.so PROF_OUTPUT=preloaded-heap.prof /check/app
$prof export preloaded-heap.prof --format folded --metric leaked | grep -q busy_work
END
echo "passed: the tarball with only musl"
