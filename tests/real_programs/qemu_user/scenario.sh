# shellcheck shell=bash disable=SC2034
# qemu takes over every signal for its guest. A dynamic guest inherits LD_PRELOAD too, so the library is loaded
# twice in one process: by the host's loader and by the emulated one.
emulator=qemu-$(uname -m)
needs=("$emulator" cc)
expect="$emulator\\+0x|cpu_exec"
# Debian 13's qemu is static, so only its guest loads the library.
if ldd "$(command -v "$emulator")" 2>&1 | grep -q -e 'statically linked' -e 'not a dynamic'; then
  unprofiled=$emulator least_sampled=0 expect=.
fi
prepare() { cc -O1 -pthread guest.c -o guest; }
run() { "$emulator" ./guest; }
