#include "collector/analysis/endings.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "collector/base/signal_names.h"

namespace prof::analysis {

int fatal_signal(const Process& process) {
  return process.wait_status && WIFSIGNALED(*process.wait_status) ? WTERMSIG(*process.wait_status) : 0;
}

std::string ending_text(const Process& process) {
  if (const int signal = fatal_signal(process)) return "killed by " + signal_name(signal);
  if (process.wait_status) return fmt::format("exit {}", WEXITSTATUS(*process.wait_status));
  if (process.ending == Ending::replaced) return "exec";
  return process.ending == Ending::none ? "still running" : "unknown";
}

bool has_crashed(const Process& process) { return is_crash_signal(fatal_signal(process)); }

bool has_failed(const Process& process) { return process.wait_status.value_or(0) != 0; }

bool has_vanished(const Process& process) { return process.ending == Ending::killed && !process.wait_status; }

}  // namespace prof::analysis
