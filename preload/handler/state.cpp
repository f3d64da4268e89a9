#include "preload/handler/state.h"

#include "preload/handler/system_call.h"

namespace prof {

constinit ProcessState g_process{};

bool in_borrowed_process() {
  const long pid = sys(SYS_getpid);
  return pid > 0 && pid != g_process.pid;
}

}  // namespace prof
