#include "collector/capture/captured_process.h"

#include "collector/base/proc.h"
#include "collector/capture/captured_thread.h"

namespace prof::capture {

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
