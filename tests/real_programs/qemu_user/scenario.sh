# shellcheck shell=bash disable=SC2034
# qemu takes over every signal for its guest. A dynamic guest inherits LD_PRELOAD too, so the library is loaded
# twice in one process: by the host's loader and by the emulated one.
emulator=qemu-$(uname -m)
needs=("$emulator" cc)
expect="$emulator\\+0x|cpu_exec"
prepare() { cc -O1 -pthread guest.c -o guest; }
run() { "$emulator" ./guest; }
