#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::launch {

// Pointers into `words`, then a null one.
std::vector<char*> exec_array(std::vector<std::string>& words);

struct ProgramEnd {
  int status = 0;      // as from wait
  int64_t cpu_ns = 0;  // with that of the descendants that were waited for
};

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

  // Never waits. It reaps every other child too: as process 1 of a container, we inherit all orphans.
  const std::optional<ProgramEnd>& poll_end();
  // Does nothing once the program has ended.
  void send_signal(int signal) const;

 private:
  std::string path_;
  pid_t pid_ = -1;
  Descriptor gate_;
  std::optional<ProgramEnd> end_;
};

// Ends this process as `status` says the program ended, if by a signal. Otherwise returns the exit code.
int pass_on_status(int status);

}  // namespace prof::launch
