#include "collector/base/progress.h"

#include <chrono>

#include "collector/base/output.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"

namespace prof {
namespace {

constexpr std::chrono::seconds kProgressDelay{1};            // quicker work needs no reassurance
constexpr std::chrono::milliseconds kProgressInterval{200};  // lively, yet legible

}  // namespace

Progress::Progress(std::string activity) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0) return;
  try {
    thread_ = std::thread(&Progress::show_until_stopped, this);
  } catch (const std::exception&) {
    // The work matters more than its display.
  }
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stop_.notify_one();
  thread_.join();
}

void Progress::show_until_stopped() try {
  const auto start = std::chrono::steady_clock::now();
  const auto stopped = [this] { return stopped_; };
  std::unique_lock lock(mutex_);
  if (stop_.wait_for(lock, kProgressDelay, stopped)) return;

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
  } while (!stop_.wait_for(lock, kProgressInterval, stopped));
  write_fully(STDERR_FILENO, fmt::format("\r{:{}}\r", "", width));
} catch (const std::bad_alloc&) {
  // As above.
}

}  // namespace prof
