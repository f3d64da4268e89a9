#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {

using Catch::Contains;

// One of those in the folder programs.
inline Invocation program(const std::string& name, std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(), build_path("tests/coverage/" + name));
  return {.arguments = arguments};
}

// Passes on the reason to skip that a recorded program gave, if it gives one without the profiler too.
inline bool skipped(const Outcome& recorded, const Invocation& alone) {
  const std::string mark = "SKIPPED: ";
  if (!recorded.out.starts_with(mark)) return false;
  const std::string reason = recorded.out.substr(mark.size());
  if (run(alone).out != recorded.out) FAIL("only under the profiler: " << reason);
  skip(reason);
  return true;
}

}  // namespace prof::test
