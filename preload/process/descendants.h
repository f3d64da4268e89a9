// Decides how another program is started, and tells the collector, which can then say why one is missing.
#pragma once

#include <cstdint>

#include "preload/process/environment.h"
#include "preload/shared/records.h"

namespace prof {

struct ExecPlan {
  shared::Obstacle obstacle = shared::Obstacle::none;
  bool edits_environment = false;
  Presence presence = Presence::present;
};

// The environment is edited only where the program would otherwise fail or complain, would start a second
// recording, has the other libc, or the user asked for the preload to be put back.
ExecPlan plan_exec(const char* path, Environment environment);

// Otherwise the call must go to the kernel untouched, to fail with EFAULT.
bool can_be_read(const char* text);
bool can_be_read(Environment environment);

// False only if exec will surely fail, as it does for most entries when a shell tries each one of PATH.
bool is_executable(const char* path);

// The file that execvp would run, or `name` itself. `buffer` needs search_bytes(name).
size_t search_bytes(const char* name);
const char* search_path(const char* name, char* buffer, size_t capacity);

bool announce_exec(const char* path, shared::Obstacle obstacle);
void announce_failed_exec();
void announce_spawn(const char* path, shared::Obstacle obstacle, int pid, int64_t time_ns);
// Takes the results of a wait. Does nothing unless they say that the child has ended.
void announce_child_end(int pid, int status);
// Takes the result of system or pclose.
inline void announce_shell_end(int status) { announce_child_end(0, status); }

}  // namespace prof
