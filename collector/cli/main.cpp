#include <algorithm>
#include <cstdlib>

#include "collector/base/shortage.h"
#include "collector/base/terminal.h"
#include "collector/base/thread.h"
#include "collector/cli/install/launcher.h"
#include "collector/cli/run.h"

namespace {

int report_failure(const std::exception& error) {
  prof::print_notice(prof::cause_of(error));
  return 2;
}

void restore_hidden_preload() {
  if (const char* preload = std::getenv(PROF_HIDDEN_PRELOAD)) {
    setenv("LD_PRELOAD", preload, 1);
    unsetenv(PROF_HIDDEN_PRELOAD);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  restore_hidden_preload();
  // The work may run in another thread, so it catches its own exceptions.
  return prof::run_with_usual_stack([&] {
    try {
      return prof::cli::run_command_line({argv + std::min(argc, 1), argv + argc});
    } catch (const std::exception& error) {
      return report_failure(error);
    }
  });
} catch (const std::exception& error) {
  return report_failure(error);
}
