// Prints "FUNCTION METRIC VALUE STANDARD_ERROR" for each heap metric in bytes. The function * is all of them.
// usage: heap_figures FILE PROGRAM FUNCTION...
#include <cstdio>
#include <exception>

#include "collector/analysis/heap.h"
#include "collector/profile/reader.h"

int main(int argc, char** argv) try {
  if (argc < 4) return 2;
  const prof::Profile profile = prof::read_profile(argv[1]);
  for (int index = 3; index < argc; ++index) {
    for (const char* metric : {"allocated", "peak", "leaked"}) {
      const auto total = prof::analysis::heap_total(
          profile, {.metric = metric, .processes = {argv[2]}, .functions = {argv[index]}});
      std::printf("%s %s %.0f %.0f\n", argv[index], metric, total.value, total.standard_error());
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
