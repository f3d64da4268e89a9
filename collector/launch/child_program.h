#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::launch {

// Pointers into `words`, then a null one.
std::vector<char*> exec_array(std::vector<std::string>& words);

// The program that `prof record` runs. It is forked before the collector changes anything about its own
// process, so it inherits what it would have without us, and is held back until the recording is ready.
class ChildProgram {
 public:
  // Throws Error.
  ChildProgram(std::string path, std::vector<std::string> arguments, std::vector<std::string> environment);
  // A program that was never released does not run.
  ~ChildProgram();
  ChildProgram(const ChildProgram&) = delete;
  ChildProgram& operator=(const ChildProgram&) = delete;

  pid_t pid() const { return pid_; }

  // Lets it exec. Throws LaunchError.
  void release();

  // Makes this process the parent of the program's orphans. Call it once our own children have been forked.
  void adopt_orphans();
  bool has_orphans();

  // The status as from wait, once it has ended. Never waits. It reaps every other child too: as process 1 of
  // a container, we inherit all orphans.
  const std::optional<int>& poll_end();
  const rusage& usage() const { return usage_; }  // likewise
  // Of the ended program, the descendants that it waited for, and the adopted ones.
  int64_t cpu_ns();
  // Does nothing once the program has ended.
  void send_signal(int signal) const;

 private:
  std::vector<pid_t> running_orphans();

  std::string path_;
  pid_t pid_ = -1;
  Descriptor gate_;
  std::optional<int> end_;
  rusage usage_{};
  int64_t reaped_cpu_ns_ = 0;
  std::optional<std::vector<pid_t>> own_children_;  // set while adopting
};

// Ends this process as `status` says the program ended, if by a signal. Otherwise returns the exit code.
int pass_on_status(int status);

}  // namespace prof::launch
