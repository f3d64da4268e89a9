#pragma once

namespace prof {

// Under bare LD_PRELOAD: starts a collector that is no child of ours, and fills in g_process.session. If
// that fails, one line on standard error has said why.
bool launch_collector();

// Waits, for a bounded time, until that collector has completed the file.
void wait_for_complete_file();

}  // namespace prof
