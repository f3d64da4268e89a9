#include "collector/launch/trial_runner.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>
#include <sstream>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/regular_file.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/launch/child_program.h"
#include "collector/profile/reader.h"

namespace prof::launch {
namespace {

constexpr uint64_t kShownOutputBytes = 2000;

std::atomic<pid_t> running_trial = 0;
std::atomic<int> stop_signal = 0;

void pass_on_stop(int signal) {
  const int saved_errno = errno;
  stop_signal = signal;
  if (const pid_t pid = running_trial; pid > 0) kill(pid, signal);
  errno = saved_errno;
}

void throw_if_stopped() {
  if (stop_signal != 0) throw Error(fmt::format("stopped by a signal ({})", strsignal(stop_signal)));
}

std::string ending_text(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was ended by a signal ({})", strsignal(WTERMSIG(status)));
  return fmt::format("exited with {}", WEXITSTATUS(status));
}

}  // namespace

TrialRunner::TrialRunner(std::vector<std::string> record_options, bool show_output)
    : record_options_(std::move(record_options)),
      show_output_(show_output),
      executable_(std::filesystem::read_symlink("/proc/self/exe")) {
  std::string place = environment_value("TMPDIR");
  if (place.empty()) place = "/tmp";
  folder_ = place + "/prof-compare-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr) throw system_error("cannot make a temporary folder in " + place);

  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
    struct sigaction old = {};
    sigaction(signal, nullptr, &old);
    // An ignored SIGCHLD would lose exit statuses; other signals stay ignored, as under nohup.
    if (signal != SIGCHLD && old.sa_handler == SIG_IGN) continue;
    struct sigaction action = {};
    action.sa_handler = signal == SIGCHLD ? SIG_DFL : pass_on_stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
    old_actions_.emplace_back(signal, old);
  }
}

TrialRunner::~TrialRunner() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  for (const auto& [signal, action] : old_actions_) sigaction(signal, &action, nullptr);
}

int TrialRunner::spawn_and_wait(const std::string& command) const {
  std::vector<std::string> words = {executable_, "record", "-q", "-o", folder_ + "/run.prof"};
  words.insert(words.end(), record_options_.begin(), record_options_.end());
  words.insert(words.end(), {"--", "/bin/sh", "-c", command});
  const std::vector<char*> arguments = exec_array(words);

  // Every run gets the same empty input. Its output goes to a file or to stderr, since stdout is the
  // report's.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> destroy(
      &actions, posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!show_output_) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder_ + "/output").c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
  }
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  pid_t pid = 0;
  errno = posix_spawn(&pid, executable_.c_str(), &actions, nullptr, arguments.data(), environ);
  if (errno != 0) throw system_error("cannot run " + executable_);
  running_trial = pid;
  if (stop_signal != 0) kill(pid, stop_signal);
  int status = 0;
  const pid_t ended = waitpid(pid, &status, 0);
  running_trial = 0;
  if (ended != pid) throw system_error("cannot wait for " + executable_);
  return status;
}

void TrialRunner::show_end_of_output() const {
  const Descriptor file = open_regular_file(folder_ + "/output");
  const uint64_t size = stamp_of(file).size;
  std::istringstream lines(
      read_file_range(file, size - std::min(size, kShownOutputBytes), kShownOutputBytes));
  for (std::string line; std::getline(lines, line);) write_fully(STDERR_FILENO, "| " + log_line(line) + "\n");
}

Trial TrialRunner::run(const std::string& role, const std::string& command) const {
  throw_if_stopped();
  const std::string file = folder_ + "/run.prof";
  unlink(file.c_str());
  const auto start = std::chrono::steady_clock::now();
  const int status = spawn_and_wait(command);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  throw_if_stopped();
  if (status != 0) {
    show_end_of_output();
    throw Error(fmt::format("the {} command {}: {}", role, ending_text(status), command));
  }
  Trial trial{read_profile(file, {.quiet = true}), wall.count()};
  if (!trial.profile.summary.finished || trial.profile.summary.cpu_ns <= 0) {
    show_end_of_output();
    throw Error(
        fmt::format("the {} command was not recorded to its end; try prof record -- {}", role, command));
  }
  return trial;
}

}  // namespace prof::launch
