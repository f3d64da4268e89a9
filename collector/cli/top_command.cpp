#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <atomic>
#include <deque>

#include "collector/base/thread.h"
#include "collector/cli/commands.h"
#include "collector/cli/live_recording.h"
#include "collector/launch/settings.h"
#include "collector/profile/merger.h"
#include "collector/profile/reader.h"
#include "collector/views/top.h"

namespace prof::cli {
namespace {

constexpr std::chrono::seconds kTopInterval{1};
constexpr size_t kTopIntervalsShown = 10;

// While it lives, the terminal does not echo, and the key q stops the stream.
class StopOnKey {
 public:
  explicit StopOnKey(const recording::SegmentStream& stream) {
    // A job in the background would be stopped for touching the terminal.
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &saved_) != 0) return;
    termios keys = saved_;
    keys.c_lflag &= ~(ICANON | ECHO);
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    reader_ = start_thread([this, &stream] {
      constexpr int kPollMs = 50;
      pollfd input{STDIN_FILENO, POLLIN, 0};
      for (char key = 0; !is_done_;) {
        if (poll(&input, 1, kPollMs) > 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
          return stream.stop();
      }
    });
  }
  StopOnKey(const StopOnKey&) = delete;
  StopOnKey& operator=(const StopOnKey&) = delete;
  ~StopOnKey() {
    if (!reader_.joinable()) return;
    is_done_ = true;
    reader_.join();
    tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
  }

 private:
  termios saved_{};
  std::atomic<bool> is_done_ = false;
  std::thread reader_;
};

// On a terminal, each screen takes the place of the last, which stays when we exit.
void show_top(const Profile& profile, const views::ReportOptions& options) {
  winsize size{};
  const bool redraws =
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 && environment_value("TERM") != "dumb";
  const std::string screen =
      views::top_screen(profile, options, Terminal::of(STDOUT_FILENO), redraws ? size.ws_row - 1 : 0);
  write_file("-", redraws ? "\x1b[H\x1b[J" + screen : screen + "\n");
}

}  // namespace

int top_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  std::string sort;
  recording::SegmentRequest request{.period = kTopInterval};
  views::ReportOptions report;
  add_recorded_process(app, pid);
  add_parsed(
      app, "--for", "TIME",
      [&](const std::string& text) { request.length = launch::parse_positive_duration(text); },
      "Stop after this long (default: at q or Ctrl-C)");
  app.add_flag("--wall", request.wall, "Count waiting time too, as --metric wall does");
  add_selection(app, report.selection);
  add_choice(app, "--sort", {"self", "total"}, sort, "The order of the functions (default: self)");
  app.footer(
      "It covers the last 10 s, and is redrawn each second. To a file or a pipe, the screens follow each "
      "other.");
  parse_arguments(app, arguments);
  report.sort_by_total = sort == "total";
  const std::string wall = time_metrics(true)[kWallMetric].name;
  if (request.wall) report.selection.metric = wall;
  request.wall = report.selection.metric == wall;

  recording::SegmentStream stream(recording::session_name_of(pid), request);
  const StopOnSignal signals(stream);
  const StopOnKey keys(stream);
  for (std::deque<Profile> segments;;) {
    StringOutput bytes;
    if (!stream.copy_next(bytes)) return 0;
    if (segments.size() == kTopIntervalsShown) segments.pop_front();
    segments.push_back(parse_profile(bytes.text(), "the collector's answer"));
    ProfileMerger merger(MergeKind::repeats);
    for (const Profile& segment : segments) merger.add(segment, "a segment");
    show_top(merger.finish(), report);
  }
}

}  // namespace prof::cli
