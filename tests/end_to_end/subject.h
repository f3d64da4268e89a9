#pragma once

#include <string>
#include <vector>

#include "tests/support/product.h"

namespace prof::test {

inline std::string subject_path() { return build_path("tests/end_to_end/subject"); }

// subject.c in one of its modes.
inline Invocation subject(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), subject_path());
  return {.arguments = arguments};
}

// Waits until the subject is under way, and returns its pid.
inline pid_t wait_until_ready(const RunningProgram& program) {
  return std::stoi(program.wait_for_output("\n").substr(std::string("ready ").size()));
}

inline Invocation shell(const std::string& script) {
  return {.arguments = {"sh", "-c", script, "sh", subject_path()}};  // the subject is $1
}

}  // namespace prof::test
