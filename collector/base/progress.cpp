#include "collector/base/progress.h"

#include <chrono>
#include <condition_variable>

#include "collector/base/output.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"

namespace prof::inline base {
namespace {

constexpr std::chrono::seconds kProgressDelay{1};            // quicker work needs no reassurance
constexpr std::chrono::milliseconds kProgressInterval{200};  // lively, yet legible

}  // namespace

Progress::Progress(std::string activity) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0) return;
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { show_until_stopped(stop); });
  } catch (const std::exception&) {
    // The work matters more than its display.
  }
}

void Progress::show_until_stopped(const std::stop_token& stop) try {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto stops_within = [&](std::chrono::milliseconds time) {
    return std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
  };
  if (stops_within(kProgressDelay)) return;

  size_t width = 0;
  do {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const uint64_t total = total_;
    const std::string line =
        fit_width(fmt::format("prof: {}: {}{:.1f} s", terminal_text(activity_),
                              total == 0 ? "" : fmt::format("{}%, ", 100 * done_ / total), elapsed.count()),
                  Terminal::of(STDERR_FILENO).columns - 1);
    width = std::max(width, display_width(line));
    write_fully(STDERR_FILENO, fmt::format("\r{:{}}", line, width));
  } while (!stops_within(kProgressInterval));
  write_fully(STDERR_FILENO, fmt::format("\r{:{}}\r", "", width));
} catch (const std::bad_alloc&) {
  // As above.
}

}  // namespace prof::inline base
