#include <fmt/core.h>

#include "collector/base/error.h"
#include "collector/cli/commands.h"
#include "collector/launch/collect.h"

namespace prof {
namespace {

class CollectCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.option("--pid", "PID", pid_, "The process that loaded libprof.so").required();
    options.option("--program", "PATH", program_, "Its program").required();
  }

  int run() override {
    try {
      collect_for(pid_, program_);
    } catch (const Error& error) {
      throw Error(fmt::format("{}; the program runs unprofiled", error.what()));
    }
    return 0;
  }

 private:
  int32_t pid_ = 0;
  std::string program_;
};

}  // namespace

std::unique_ptr<Command> make_collect_command() { return std::make_unique<CollectCommand>(); }

}  // namespace prof
