#include <sstream>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/text.h"
#include "collector/capture/waiting/dump_channel.h"
#include "collector/cli/commands.h"

namespace prof {
namespace {

class DumpCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("PID", pid_, "Any process of a recording, or its `prof record`");
    options.footer("No thread is stopped or signalled, so a running one shows its latest sample.");
  }

  int run() override {
    if (pid_ <= 0) throw Error("PID must be a positive number");
    // Root may be reading from another user's collector, so its text is made safe again.
    std::istringstream lines(request_dump(pid_));
    OutputFile out("-");
    for (std::string line; std::getline(lines, line);) out.write(terminal_text(line) + "\n");
    out.commit();
    return 0;
  }

 private:
  int32_t pid_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_dump_command() { return std::make_unique<DumpCommand>(); }

}  // namespace prof
