// What a wrapper does both for its function and for the same call made through syscall. Each passes its own
// `next`: the next library's function may itself be written with syscall, and would come back here for ever.
#pragma once

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

namespace prof {

using ExecAt = int (*)(int, const char*, char* const*, char* const*, int);

int wrap_execve(decltype(&execve) next, const char* path, char* const* arguments, char* const* environment);
int wrap_execveat(ExecAt next, int fd, const char* path, char* const* arguments, char* const* environment,
                  int flags);
int wrap_kill(decltype(&kill) next, pid_t pid, int signal);
int wrap_mlockall(decltype(&mlockall) next, int flags);
int wrap_setns(decltype(&setns) next, int fd, int types);
int wrap_sigaltstack(decltype(&sigaltstack) next, const stack_t* stack, stack_t* previous);
int wrap_unshare(decltype(&unshare) next, int flags);

}  // namespace prof
