// Runs itself under qemu-x86_64 (package qemu-user), whose guest inherits LD_PRELOAD. Version 7.2 enters
// signal handlers with the stack 8 bytes off the ABI's alignment, so a movaps in a handler faults.
// expect: main;burn
#include "common.h"

int main(int argc, char** argv) {
  if (argc > 1) return burn(300), 0;
  if (access("/usr/bin/qemu-x86_64", X_OK) != 0) skip("qemu-user is not installed");
  pid_t pid = fork();
  if (pid == 0) _exit(execl("/usr/bin/qemu-x86_64", "qemu-x86_64", argv[0], "guest", NULL));
  reap(pid);
  burn(60);
  return ok();
}
