#include "collector/cli/commands.h"
#include "collector/profile/reader.h"
#include "collector/views/info.h"

namespace prof {
namespace {

class InfoCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, "The profile");
    options.flag("--json", json_, "Write JSON");
  }

  int run() override {
    const Profile profile = read_profile(path_, {.shows_warnings = !json_});
    OutputFile out("-");
    if (json_) {
      write_info_json(profile, out);
    } else {
      Printer printer(out, Terminal::of(STDOUT_FILENO));
      print_info(profile, printer);
    }
    out.commit();
    return 0;
  }

 private:
  std::string path_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace prof
