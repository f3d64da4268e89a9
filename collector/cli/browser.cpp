#include "collector/cli/browser.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <thread>

#include "collector/base/descriptor.h"
#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/launch/child_program.h"

namespace prof::cli {
namespace {

// A command that has not failed by then is taken to be the browser itself.
constexpr std::chrono::milliseconds kTimeToFail{300};
constexpr std::chrono::milliseconds kFailurePoll{5};

// An entry of $BROWSER is a program or a shell command, in which %s stands for the page.
std::string script_for(std::string entry) {
  if (entry.starts_with('/') && access(entry.c_str(), X_OK) == 0) entry = shell_words({entry});
  if (entry.find("%s") == std::string::npos) entry += " %s";
  for (const char* page : {"'%s'", "\"%s\"", "%s"}) boost::replace_all(entry, page, "\"$1\"");
  return entry;
}

bool starts_well(const std::string& script, const std::string& path) {
  for (const int fd : list_proc_folder("/proc/self/fd")) {
    if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::vector<std::string> words = {"sh", "-c", script, "sh", path};
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, "/bin/sh", &actions, &attributes, launch::exec_array(words).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return false;

  int status = 0;
  const auto deadline = std::chrono::steady_clock::now() + kTimeToFail;
  while (waitpid(pid, &status, WNOHANG) == 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kFailurePoll);
  return status == 0;
}

}  // namespace

void open_in_browser(const std::string& absolute_path) {
  // A remote editor sets $BROWSER where there is no display.
  const std::string chosen = environment_value("BROWSER");
  for (std::string_view rest = chosen; !rest.empty();) {
    const std::string entry(take_field(rest, ':'));
    if (!entry.empty() && starts_well(script_for(entry), absolute_path)) return;
  }
  const bool has_display =
      !environment_value("DISPLAY").empty() || !environment_value("WAYLAND_DISPLAY").empty();
  if (has_display && starts_well(script_for("xdg-open"), absolute_path)) return;
  if (!chosen.empty()) throw Error(fmt::format("$BROWSER ({}) failed", chosen));
  throw Error(has_display ? "xdg-open failed, and $BROWSER is not set" : "there is no display");
}

}  // namespace prof::cli
