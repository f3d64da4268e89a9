#pragma once

#include <string>

namespace prof::test {

// Tells CTest that the running test is skipped, and why. Return from the test after calling it.
void skip(const std::string& reason);

}  // namespace prof::test
