// Runs real processes for tests.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::test {

struct Invocation {
  std::vector<std::string> arguments;  // the first is looked up in PATH
  // Added to the test's own environment, less what steers prof: LD_PRELOAD, PROF_*, GITHUB_*, NO_COLOR.
  std::map<std::string, std::string> environment;
  std::string directory;
  std::string input;
  std::chrono::milliseconds timeout = std::chrono::seconds(120);  // only catches hangs: machines get loaded
  bool ordinary_user = false;         // as root, become uid 65534; it can read only copies, see TempFolder
  bool refuse_perf_events = false;    // under a seccomp filter that fails perf_event_open, as containers do
  std::function<void()> before_exec;  // runs in the child
};

struct Outcome {
  int status = -1;  // as a shell gives it: the exit code, or 128 plus the signal
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
  double cpu_seconds = 0;  // of the process and the descendants that were waited for
};

// Everything about an outcome, for Catch's INFO and CAPTURE.
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A process that leads a session and process group of its own. The group is killed when the time is up, or
// when this is destroyed before wait().
class RunningProgram {
 public:
  explicit RunningProgram(const Invocation& invocation);
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  ~RunningProgram();

  pid_t pid() const { return pid_; }
  std::string out() const;
  std::string err() const;
  // Returns standard output once it holds the text. Throws if the process ends or times out first.
  std::string wait_for_output(const std::string& text) const;
  Outcome wait();

 private:
  bool has_ended() const;

  Descriptor out_;
  Descriptor err_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t pid_ = -1;
  bool reaped_ = false;
};

Outcome run(const Invocation& invocation);

// Returns standard output. Throws, with all that the process said, unless it exits with 0.
std::string output_of(const Invocation& invocation);

// Polls until the condition holds; false if it never did.
bool eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds timeout = std::chrono::seconds(60));

// For before_exec: a seccomp filter that gives one system call this result, or only where it has this
// argument at that index.
void filter_call(uint32_t number, uint32_t result, std::optional<uint32_t> argument = {}, uint32_t index = 2);

bool is_installed(const std::string& program);

// Whether an ordinary process may open the task clock that `--clock auto` uses.
bool perf_events_allowed();

}  // namespace prof::test
