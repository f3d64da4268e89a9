#include "tests/support/skip.h"

#include <cstdio>

namespace prof::test {

void skip(const std::string& reason) { std::printf("SKIPPED: %s\n", reason.c_str()); }

}  // namespace prof::test
