#include "collector/capture/clocks/scheduler_counts.h"

#include <array>
#include <cstdlib>

namespace prof {

Descriptor open_thread_file(const ThreadAddress& thread, const char* file) {
  return Descriptor(open(thread.proc_path(file).c_str(), O_RDONLY | O_CLOEXEC));
}

std::optional<SchedulerCounts> read_scheduler_counts(const Descriptor& schedstat) {
  std::array<char, 80> text{};
  if (pread(schedstat.get(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  char* next = text.data();
  SchedulerCounts counts;
  counts.running_ns = std::strtoll(next, &next, 10);
  counts.runnable_ns = std::strtoll(next, &next, 10);
  counts.turns = std::strtoll(next, &next, 10);
  if (counts.turns == 0) return std::nullopt;
  return counts;
}

}  // namespace prof
