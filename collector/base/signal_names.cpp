#include "collector/base/signal_names.h"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <string_view>

namespace prof::inline base {

// sigabbrev_np came with glibc 2.32. x86-64 and AArch64 number their signals alike.
std::string signal_name(int signal) {
  static constexpr std::array<std::string_view, 31> kNames = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};
  if (signal < 1 || signal > SIGSYS) return fmt::format("signal {}", signal);
  return fmt::format("SIG{}", kNames.at(static_cast<size_t>(signal - 1)));
}

bool is_crash_signal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT ||
         signal == SIGTRAP || signal == SIGSYS;
}

}  // namespace prof::inline base
