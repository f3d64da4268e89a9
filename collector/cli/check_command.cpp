#include "collector/base/error.h"
#include "collector/cli/ci_outputs.h"
#include "collector/cli/commands.h"
#include "collector/cli/recording_warnings.h"
#include "collector/gate/reports/budget_report.h"
#include "collector/profile/reader.h"

namespace prof {
namespace {

class CheckCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", file_, "The profile");
    for (const MeasureInfo& info : all_measures()) {
      if (info.help == nullptr) continue;
      const Measure measure = info.measure;
      options.add({.names = std::string("--") + info.option,
                   .value_name = info.value_name,
                   .help = info.help,
                   .store = [this, measure](
                                const std::string& text) { budgets_.push_back(parse_budget(measure, text)); },
                   .repeats = info.has_subject});
    }
    options.option("--per-label", "KEY", per_label_,
                   "Apply the limits on time and share to each value of this label");
    options.selection(selection_);
    outputs_.declare(options, false);
    options.footer(
        "FUNCTION is a whole name, with or without template arguments, or a pattern with *.\n"
        "Example: prof check app.prof --max-cpu 2s --max-share 'Parser::*=25%' --min-complete-stacks 99%\n"
        "Exits with 0 when every budget is kept, 1 when one is broken and 2 on an error.");
  }

  int run() override {
    if (budgets_.empty()) throw Error("check needs a budget, such as --max-cpu 2s; see prof check --help");
    outputs_.open();
    const Profile profile = read_profile(file_);
    RecordingWarnings warnings;
    warnings.add(file_, profile);
    const CheckResult result{file_, check_budgets(profile, selection_, per_label_, budgets_),
                             warnings.lines()};
    outputs_.write(budget_report(result), [&](Output& out) { write_budget_json(result, out); });
    return result.broken() > 0 ? 1 : 0;
  }

 private:
  std::string file_;
  std::vector<Budget> budgets_;
  std::string per_label_;
  Selection selection_;
  CiOutputs outputs_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace prof
