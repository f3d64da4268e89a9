#pragma once

namespace prof {

// Under bare LD_PRELOAD: starts a collector that wait() does not see, and fills in g_process.session. If
// that fails, one line on standard error has said why.
bool launch_collector();

// In the process that started that collector, these wait for a bounded time until it has completed the file.
void complete_file_before_exit();
// The collector dies with process 1, and such a program will not wait for it.
void complete_file_before_unprofiled_exec();

}  // namespace prof
