// Finding the program and the library, and the environment that joins the two.
#pragma once

#include <string>
#include <vector>

#include "collector/base/error.h"
#include "collector/launch/settings.h"
#include "preload/shared/records.h"

namespace prof::launch {

// The program cannot be started.
class LaunchError : public Error {
 public:
  // `cause` is an errno value.
  LaunchError(const std::string& program, int cause);
  // A shell's: 127 if it was not found, otherwise 126.
  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

// Searches PATH as execvp does. Throws LaunchError.
std::string find_program(const std::string& name);

struct Preload {
  shared::Obstacle obstacle;
  // The build for the program's libc, by an absolute path that LD_PRELOAD can hold. Empty if it would do
  // harm.
  std::string library;
};

// Throws Error if the library is missing.
Preload preload_for(const std::string& program, bool heap);

// `library` after the entries of `existing`, less any other copy of ours. One for the heap goes before them,
// since they may hold an allocator. `library` may be empty.
std::string preload_list(std::string existing, const std::string& library);

// The value of PROF_SESSION for processes that are to join through this listener.
std::string session_variable(const capture::Listener& listener, const LaunchSettings& settings);

// The "NAME=VALUE" entries that the settings add to the program's environment or replace in it.
std::vector<std::string> runtime_variables(const LaunchSettings& settings);

// Our environment, with LD_PRELOAD, PROF_SESSION and the `others` set.
std::vector<std::string> program_environment(const std::string& library, const std::string& session,
                                             const std::vector<std::string>& others = {});

}  // namespace prof::launch
