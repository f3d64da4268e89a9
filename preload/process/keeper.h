// Process 1 adopts every orphan of its pid namespace, so its collector cannot be detached, and exec would
// give a direct child an exit signal. The collector's parent is therefore the keeper: a child of process 1
// without an exit signal, which wait() passes over. It never calls exec, and never exits, since that would
// send SIGCHLD once process 1 has called exec.
#pragma once

#include <optional>

namespace prof {

// In that child, which leads a session and blocks all signals: before it starts the collector, and after.
// The second returns only when it is dismissed.
void become_keeper();
void keep(long collector);

// In process 1. The first puts the keeper in the session, and the second ends one that has no collector.
void note_keeper(long pid);
void dismiss_keeper(long pid);

// Does kill(-1, signal) as if there were no keeper and no collector, and gives 0 or -errno. Gives nothing
// where the kernel's own call does the same.
std::optional<long> signal_all_but_ours(int signal);

}  // namespace prof
