// A process's way into and out of the recording.
#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>

namespace prof {

// Joins the recording, unless that has been tried. Callers may come before our constructor.
void ensure_started();
// The first part of that, for malloc, whose caller may hold the lock of the exit or the fork handlers.
void start_without_handlers();

// Whether clone with these flags gives the child its own copy of our memory and thread-local state.
constexpr bool is_plain_fork(uint64_t flags) { return (flags & (CLONE_VM | CLONE_SETTLS)) == 0; }

// The two halves of such a fork.
void before_fork();
void after_fork_in_child();

// Whether libc's fork calls those two.
bool has_fork_handlers();

// For musl, which does not tell a destructor the argument of exit.
void note_exit_code(int code);
void before_exit(std::optional<int> code);

}  // namespace prof
