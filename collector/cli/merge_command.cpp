#include "collector/cli/commands.h"
#include "collector/profile/merger.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"

namespace prof {
namespace {

class MergeCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", files_, "The profiles to join");
    options.output("-o,--output", "FILE", output_, "Where to write the result").required();
    options.flag("--shards", shards_, "The profiles are parts of one job, not repeats of it");
    options.footer(
        "Reports show the sum of the profiles. diff and check take the mean of repeats, and the sum of "
        "shards.");
  }

  int run() override {
    ProfileMerger merger(shards_ ? MergeKind::shards : MergeKind::repeats);
    for (const std::string& file : files_) merger.add(read_profile(file), file);
    write_profile(merger.merged(), output_);
    return 0;
  }

 private:
  std::vector<std::string> files_;
  std::string output_;
  bool shards_ = false;
};

}  // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace prof
