#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "tests/support/leftovers.h"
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

inline Invocation profiled(const Recording& recording, const Invocation& program, bool preloaded) {
  return preloaded ? recording.preload(program) : recording.record(program);
}

inline pid_t collector_of(const Recording& recording) {
  std::vector<pid_t> holders;
  REQUIRE(eventually([&] { return (holders = processes_holding(recording.file())).size() == 1; }));
  return holders[0];
}

}  // namespace prof::test
