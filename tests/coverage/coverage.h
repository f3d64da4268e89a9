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

// Passes on a program's reason to skip.
inline bool skipped(const Outcome& outcome) {
  const std::string mark = "SKIPPED: ";
  if (outcome.out.starts_with(mark)) skip(outcome.out.substr(mark.size()));
  return outcome.out.starts_with(mark);
}

}  // namespace prof::test
