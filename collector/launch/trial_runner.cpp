#include "collector/launch/trial_runner.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <deque>
#include <filesystem>
#include <memory>
#include <sstream>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/proc.h"
#include "collector/base/regular_file.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/launch/child_program.h"
#include "collector/launch/cpus.h"
#include "collector/launch/trial_channel.h"
#include "collector/profile/reader.h"

namespace prof::launch {
namespace {

constexpr uint64_t kShownOutputBytes = 2000;
// Holds a harness's report on thousands of benchmarks.
constexpr uint64_t kKeptOutputBytes = 4 << 20;
constexpr int kOutputDelayMs = 100;
// More would compete for the last cache and for memory, and gain little.
constexpr size_t kMostPairsByDefault = 8;

std::array<std::atomic<pid_t>, kMostTrialsAtOnce> running_trials;
std::atomic<int> stop_signal = 0;

void pass_on_stop(int signal) {
  const int saved_errno = errno;
  stop_signal = signal;
  for (const pid_t pid : running_trials) {
    if (pid > 0) kill(pid, signal);
  }
  errno = saved_errno;
}

void throw_if_stopped() {
  if (stop_signal != 0) throw Error(fmt::format("stopped by a signal ({})", strsignal(stop_signal)));
}

std::string ending_text(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was ended by a signal ({})", strsignal(WTERMSIG(status)));
  return fmt::format("exited with {}", WEXITSTATUS(status));
}

std::string end_of_file(const Descriptor& file, uint64_t most_bytes) {
  const uint64_t size = stamp_of(file).size;
  const uint64_t bytes = std::min(size, most_bytes);
  return read_file_range(file, size - bytes, bytes);
}

void quote_on_stderr(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) write_fully(STDERR_FILENO, "| " + log_line(line) + "\n");
}

// What the shell allocates depends on the length of the command's text, and is not the command's doing.
void drop_heap_of_shell(Profile& profile) {
  if (profile.processes.empty()) return;
  const std::vector<std::string>& shell = profile.processes.front().arguments;  // also of its forks
  std::erase_if(profile.heap, [&](const HeapChange& change) {
    return profile.processes[profile.threads[change.thread].process].arguments == shell;
  });
}

// Where there is no glibc, /proc/self/exe is the tarball's loader, which bin/prof runs as a command.
std::string own_command() {
  const std::filesystem::path file = std::filesystem::read_symlink("/proc/self/exe");
  return getauxval(AT_BASE) != 0 ? file : file.parent_path().parent_path() / "bin/prof";
}

}  // namespace

// One `prof record --trial`, whose program is held back until start().
class TrialRunner::Recorder {
 public:
  Recorder(const TrialRunner& runner, size_t slot, const std::string& command);
  ~Recorder() {
    channel_.reset();
    wait();
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Waits until all is ready to record. Nothing if the recorder failed.
  std::optional<int64_t> await_program() const { return receive_trial_word(channel_); }
  void start() const { send_trial_word(channel_, 0); }
  void wait();

  const std::string profile_path;
  const std::string output_path;
  int status = -1;
  int64_t elapsed_ns = 0;

 private:
  void pass_on_output();

  std::atomic<pid_t>& pid_;
  Descriptor channel_;
  bool shows_output_;
  uint64_t shown_bytes_ = 0;
};

TrialRunner::Recorder::Recorder(const TrialRunner& runner, size_t slot, const std::string& command)
    : profile_path(fmt::format("{}/{:03}.prof", runner.folder_, slot)),
      output_path(fmt::format("{}/{:03}.txt", runner.folder_, slot)),
      pid_(running_trials.at(slot)),
      shows_output_(runner.show_output_) {
  // A daemon that an earlier run left behind keeps its own file.
  unlink(output_path.c_str());
  unlink(profile_path.c_str());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("cannot run " + command);
  channel_.reset(ends[0]);
  const Descriptor inherited_end(fcntl(Descriptor(ends[1]).get(), F_DUPFD, STDERR_FILENO + 1));
  std::vector<std::string> words = runner.record_command_;
  words.insert(words.end(), {"--trial", std::to_string(inherited_end.get()), "-o", profile_path, "--",
                             "/bin/sh", "-c", command});
  const std::vector<char*> arguments = exec_array(words);

  // Every run gets the same empty input. Its output goes to a file, since stdout is the report's.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> destroy(
      &actions, posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output_path.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  pid_t pid = 0;
  errno = posix_spawn(&pid, arguments.front(), &actions, nullptr, arguments.data(), environ);
  if (errno != 0) throw system_error("cannot run " + words.front());
  pid_ = pid;
  if (stop_signal != 0) kill(pid, stop_signal);
}

void TrialRunner::Recorder::wait() {
  if (pid_ == 0) return;
  for (pollfd end{channel_.get(), POLLIN, 0};
       shows_output_ && channel_ && poll(&end, 1, kOutputDelayMs) <= 0;)
    pass_on_output();
  elapsed_ns = receive_trial_word(channel_).value_or(0);
  waitpid(pid_, &status, 0);
  pid_ = 0;
  if (shows_output_) pass_on_output();
}

void TrialRunner::Recorder::pass_on_output() {
  const Descriptor file = open_regular_file(output_path);
  // Up to a size taken once, since a daemon may go on writing.
  for (const uint64_t size = stamp_of(file).size; shown_bytes_ < size;) {
    const uint64_t bytes = std::min(size - shown_bytes_, kKeptOutputBytes);
    write_fully(STDERR_FILENO, read_file_range(file, shown_bytes_, bytes));
    shown_bytes_ += bytes;
  }
}

TrialRunner::TrialRunner(std::vector<std::string> record_options, bool show_output)
    : record_command_(std::move(record_options)), show_output_(show_output) {
  record_command_.insert(record_command_.begin(), {own_command(), "record", "-q"});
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

Trial TrialRunner::collect(const Recorder& recorder, const TrialCommand& command,
                           const std::string& advice) const {
  const Descriptor output = open_regular_file(recorder.output_path);
  throw_if_stopped();
  const auto failure = [&](const std::string& message) {
    if (!show_output_) quote_on_stderr(end_of_file(output, kShownOutputBytes));
    return Error(fmt::format("the {} command {}", command.role, message));
  };
  if (recorder.status != 0) throw failure(ending_text(recorder.status) + ": " + command.text + advice);
  Trial trial{read_profile(recorder.profile_path, {.quiet = true}), to_seconds(recorder.elapsed_ns),
              end_of_file(output, kKeptOutputBytes)};
  if (!trial.profile.summary.finished || trial.profile.summary.cpu_ns <= 0)
    throw failure("was not recorded to its end; try prof record -- " + command.text);
  drop_heap_of_shell(trial.profile);
  return trial;
}

Trial TrialRunner::run(const TrialCommand& command) const {
  throw_if_stopped();
  Recorder recorder(*this, 0, command.text);
  if (recorder.await_program()) recorder.start();
  recorder.wait();
  return collect(recorder, command, "");
}

std::vector<Trial> TrialRunner::run_in_pairs(const std::vector<TrialCommand>& commands,
                                             const std::string& advice) const {
  throw_if_stopped();
  const CpuPlan cpus = plan_cpus(allowed_cores(), commands.size() / 2);
  std::deque<Recorder> recorders;
  {
    const AffinityScope collectors(cpus.collectors);
    for (const TrialCommand& command : commands)
      recorders.emplace_back(*this, recorders.size(), command.text);
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (const auto program = recorders[i].await_program())
      keep_to_cpus(static_cast<pid_t>(*program), {cpus.pairs[i / 2]});
  }
  for (const Recorder& recorder : recorders) recorder.start();
  // A command is left to finish even if its partner fails: ending it might leave a lock file behind.
  for (Recorder& recorder : recorders) recorder.wait();
  std::vector<Trial> trials;
  for (size_t i = 0; i < commands.size(); ++i) trials.push_back(collect(recorders[i], commands[i], advice));
  return trials;
}

size_t TrialRunner::room_for_pairs() {
  rusage largest{};
  getrusage(RUSAGE_CHILDREN, &largest);
  if (largest.ru_maxrss == 0) return 1;
  // A pair is two commands and two collectors.
  const double pair_bytes = 4 * 1024 * static_cast<double>(largest.ru_maxrss);
  const double bytes = std::min(static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                                cgroup_limit("memory.max"));
  const double cores = std::min(static_cast<double>(allowed_cores().size()), cgroup_limit("cpu.max"));
  // Half of the cores are left to the collectors, and half of the memory to others.
  return std::clamp<size_t>(static_cast<size_t>(std::min(cores, bytes / pair_bytes) / 2), 1,
                            kMostPairsByDefault);
}

}  // namespace prof::launch
