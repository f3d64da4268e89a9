# shellcheck shell=bash
# Sourced by the checks that run in a bare Debian. They keep their trees in PROF_TREES, and reuse them.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../scripts/lib/common.sh"
offer_help "$@"
((EUID == 0)) || die "debootstrap needs root"
trees=$(realpath -m "${PROF_TREES:-$build_dir/trees}")

# make_tree RELEASE NAME: sets `tree` to a folder that has Debian's essential packages and apt.
make_tree() {
  tree=$trees/$2
  [[ ! -e $tree.done ]] || return 0
  install_missing debootstrap
  say "installing Debian $1 in $tree"
  rm -rf --one-file-system "$tree"
  mkdir -p "$trees"
  quietly unshare --mount debootstrap --variant=minbase "$1" "$tree" || die "debootstrap failed"
  touch "$tree.done"
}

# Runs a command in $tree with a bare environment. No mount or process outlasts it. The root is changed with
# pivot_root, since a process in a chroot may not make a user namespace.
in_tree() {
  # shellcheck disable=SC2016
  unshare --mount --pid --kill-child bash -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . mnt
    /bin/umount --lazy /mnt
    /usr/bin/env -i -C / PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@" || exit' "$tree" "$@"
}
