#include "collector/base/terminal.h"

#include <sys/ioctl.h>

#include <array>
#include <cstdlib>

#include "collector/base/output.h"
#include "collector/base/text.h"

namespace prof::inline base {
namespace {

constexpr size_t kUsualColumns = 80;  // for a terminal that does not know its size

}  // namespace

Terminal Terminal::of(int fd) {
  if (isatty(fd) == 0) return {};
  winsize size{};
  const bool sized = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return {.columns = sized ? size.ws_col : kUsualColumns,
          .colour = environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb"};
}

std::string Terminal::paint(Style style, std::string_view safe_text) const {
  if (!colour) return std::string(safe_text);
  constexpr std::array kCodes = {1, 2, 31, 33, 36};  // in the order of Style
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(style)), safe_text);
}

std::string notice_line(std::string_view message) {
  return fmt::format("prof: {}\n", terminal_text(message));
}

void print_notice(std::string_view message) { write_fully(STDERR_FILENO, notice_line(message)); }

std::string environment_value(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

bool under_github_actions() { return environment_value("GITHUB_ACTIONS") == "true"; }

}  // namespace prof::inline base
