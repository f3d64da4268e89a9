#!/bin/busybox sh
# shellcheck shell=dash
# Process 1 of the virtual machine. It mounts the host's folders, runs the command and turns the machine off.
/bin/busybox --install -s /bin
while read -r module; do insmod "$module"; done </modules/order

share() { mkdir -p "$2" && mount -t 9p -o "trans=virtio,msize=512000,cache=$3" "$1" "$2"; }
share root /guest loose
mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t devtmpfs devtmpfs /guest/dev
ln -s /proc/self/fd /guest/dev/fd
mkdir /guest/dev/shm /guest/dev/pts /guest/dev/mqueue
mount -t devpts devpts /guest/dev/pts
for folder in tmp var/tmp dev/shm; do mount -t tmpfs -o mode=1777 tmpfs "/guest/$folder"; done
while read -r tag path; do share "$tag" "/guest$path" loose; done </shares
share exchange /guest/exchange mmap
ip link set lo up

# A process in a chroot may not make a user namespace, so the root really changes.
exec switch_root /guest /bin/busybox sh -c '/bin/bash /exchange/command; echo $? >/exchange/status; sync; busybox poweroff -f'
