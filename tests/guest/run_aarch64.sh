#!/bin/sh
# usage: run_aarch64.sh ROOT PROGRAM...
# CMake puts this before a cross-built program both when the build runs it and when CTest does, in the guest.
root=$1
shift
[ -e /etc/prof-guest ] && exec "$@"
exec qemu-aarch64 -L "$root" "$@"
