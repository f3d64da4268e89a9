#include "collector/capture/captured_process.h"

#include "collector/base/proc.h"
#include "collector/capture/captured_thread.h"

namespace prof::capture {

void MemoryAccount::note(const shared::MemoryCounts& counts) {
  latest = {std::max(latest.peak_resident_bytes, counts.peak_resident_bytes),
            std::max(latest.minor_faults, counts.minor_faults),
            std::max(latest.major_faults, counts.major_faults)};
}

MemoryUse MemoryAccount::use() const {
  // Sums of them cannot overflow, whatever a program has claimed.
  const auto since = [](uint64_t now, uint64_t then) {
    return std::min(now - std::min(now, then), uint64_t{1} << 48);
  };
  return {since(latest.peak_resident_bytes, 0), since(latest.minor_faults, before_exec.minor_faults),
          since(latest.major_faults, before_exec.major_faults)};
}

bool CapturedProcess::take_memory() {
  constexpr uint64_t kNotableOneIn = 256;
  if (proc_id == 0 || in_exec || gone || end_ns != 0 || !std::exchange(memory.may_have_changed, false))
    return false;
  const std::optional<ProcessMemory> read = read_process_memory_use(proc_id, memory.latest);
  // After an exec that has yet to be read, these are the next program's.
  if (!read || !std::ranges::all_of(threads, &CapturedThread::is_before_exec)) return false;
  memory.note(read->counts);
  const auto [less, more] = std::minmax(memory.resident_bytes, read->resident_bytes);
  if (more - less <= more / kNotableOneIn) return false;
  memory.resident_bytes = read->resident_bytes;
  return true;
}

// Only the first argument counts: programs cut up or blank the others without meaning to take a title.
bool CapturedProcess::take_title() {
  constexpr size_t kMostTitleBytes = 256;
  if (proc_id == 0 || in_exec || gone || end_ns != 0 || arguments.empty()) return false;
  const std::string command_line = read_process_file(proc_id, "cmdline");
  std::string_view rest = command_line;
  std::string_view first = take_field(rest, '\0');
  first = first.substr(0, first.find_last_not_of(' ') + 1).substr(0, kMostTitleBytes);
  // dirname() and the like shorten the first argument in place.
  if (arguments.front().starts_with(first) || first == title) return false;
  // After an exec that has yet to be read, this is the next program's command line.
  if (!std::ranges::all_of(threads, &CapturedThread::is_before_exec)) return false;
  title = first;
  return true;
}

}  // namespace prof::capture
