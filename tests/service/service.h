#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "tests/support/product.h"

namespace prof::test {

inline Invocation server(std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(), build_path("tests/service/server"));
  return {.arguments = arguments};
}

// server.c, once it is under way.
class Service {
 public:
  Service(const Recording& recording, const Invocation& invocation)
      : folder_(recording.folder()),
        program_(invocation),
        pid_(std::to_string(std::stoi(program_.wait_for_output("\n").substr(std::string("ready ").size())))) {
  }

  const std::string& pid() const { return pid_; }
  const RunningProgram& program() const { return program_; }

  void pass_noon() const {
    folder_.write("noon", "");
    program_.wait_for_output("evening\nevening\n");
  }
  Outcome stop() {
    folder_.write("stop", "");
    Outcome outcome = program_.wait();
    CAPTURE(outcome);
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.out, Catch::Contains("interruptions: 0\n"));
    return outcome;
  }

  // `prof capture`, into the path that it returns.
  std::string capture(const std::string& name, std::vector<std::string> options) const {
    options.insert(options.begin(), {prof_path(), "capture", pid_, "-o", captures_ / name});
    output_of({options});
    return captures_ / name;
  }
  // On a loaded machine a short one may see nothing run, so it takes ever longer ones.
  std::string capture_samples(const std::string& name, std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"--for", ""});
    for (int ms = 400;; ms *= 2) {
      options.back() = std::to_string(ms) + "ms";
      const std::string path = capture(name, options);
      if (info_of(path).sampled_cpu_seconds > 0.15 || ms > 20'000) return path;
    }
  }
  const TempFolder& captures() const { return captures_; }

 private:
  const TempFolder& folder_;
  TempFolder captures_;
  RunningProgram program_;
  std::string pid_;
};

}  // namespace prof::test
