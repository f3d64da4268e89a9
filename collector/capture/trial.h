// A seccomp filter may answer a system call by killing the caller, so a doubtful call is tried in a child.
#pragma once

#include <sys/types.h>

#include "preload/shared/session.h"

namespace prof::capture {

// Starts a child that exits with the result of `calls`, and returns its pid, or -1 with errno set. It is a
// raw clone, so `calls` may make only system calls. The child sends no SIGCHLD, and waitpid needs __WALL to
// see it.
pid_t start_trial(int (*calls)());

// Notes in the session whether our seccomp filters, which the program inherits, allow the calls with which
// the handler reads stacks.
void try_filters(shared::Session& session);

}  // namespace prof::capture
