#include <algorithm>
#include <filesystem>
#include <map>

#include "collector/base/error.h"
#include "collector/cli/ci_outputs.h"
#include "collector/cli/commands.h"
#include "collector/cli/recording_warnings.h"
#include "collector/gate/labels.h"
#include "collector/gate/run_set.h"
#include "collector/profile/reader.h"

namespace prof {
namespace {

std::vector<std::string> profiles_at(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (entry.path().extension() == ".prof") files.push_back(entry.path());
  }
  if (error) throw Error("cannot read " + path + ": " + error.message());
  if (files.empty()) throw Error("there is no .prof file in " + path);
  std::ranges::sort(files);
  return files;
}

class DiffCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("BASE", positional_[kBase], "A profile, or a folder with a profile for each run")
        .required(false);
    options.positional("NEW", positional_[kNew], "The same after the change").required(false);
    options.option("--base", "FILE...", paths_[kBase], "Several profiles in place of BASE").takes_list = true;
    options.option("--new", "FILE...", paths_[kNew], "Several in place of NEW").takes_list = true;
    options.option("--per-label", "KEY", per_label_, "Also compare each value of this label by itself");
    options.selection(selection_);
    outputs_.declare(options, true);
    options.footer("Exits with 0 whatever changed. To fail a job on a regression, use prof compare.");
  }

  int run() override {
    if (paths_[kBase].empty() && paths_[kNew].empty() && !positional_[kNew].empty()) {
      for (const size_t side : kSides) paths_[side].push_back(positional_[side]);
    } else if (!positional_[kBase].empty() || paths_[kBase].empty() || paths_[kNew].empty()) {
      throw Error("diff needs BASE NEW, or --base FILE... --new FILE...");
    }
    outputs_.open();

    ComparisonResult result{.metric = selection_.metric};
    for (const size_t side : kSides) {
      for (const std::string& path : paths_[side]) {
        for (const std::string& file : profiles_at(path)) add_run(side, file);
      }
      result.titles[side] = paths_[side].front() + (paths_[side].size() > 1 ? " and others" : "");
      if (whole_.runs(side) > 1) result.titles[side] += fmt::format(" ({} files)", whole_.runs(side));
    }
    if (!any_sample_ && selection_.filters()) throw Error("no sample passes the filters");
    if (!per_label_.empty()) check_label_value_count(by_label_.size(), per_label_);

    result.whole = compare_runs(whole_.matched(), Design::of_files());
    // Every label is one more chance to cry wolf.
    Design label_design = Design::of_files();
    label_design.error_rate /= static_cast<double>(std::max<size_t>(by_label_.size(), 1));
    for (auto& [label, runs] : by_label_) {
      for (const size_t side : kSides) {
        while (runs.runs(side) < whole_.runs(side)) runs.add(side, {}, {}, TotalFrom::samples);
      }
      result.labels.push_back({label, compare_runs(runs.matched(), label_design)});
    }
    result.warnings = warnings_.lines();
    outputs_.write(result);
    return 0;
  }

 private:
  void add_run(size_t side, const std::string& file) {
    const Profile profile = read_profile(file);
    if (selection_.metric == "wall" && !profile.summary.wall) {
      throw Error(file + " has no wall time; record it with --wall");
    }
    const std::vector<Sample> samples = select_samples(profile, selection_);
    any_sample_ = any_sample_ || !samples.empty();
    warnings_.add(file, profile);
    whole_.add(side, profile, samples, total_source_for(selection_));
    if (per_label_.empty()) return;
    for (const auto& [label, group] : samples_by_label(profile, samples, per_label_)) {
      RunSet& runs = by_label_[label];
      check_label_value_count(by_label_.size(), per_label_);
      runs.add(side, profile, group, TotalFrom::samples);
    }
  }

  BySide<std::string> positional_;
  BySide<std::vector<std::string>> paths_;
  std::string per_label_;
  Selection selection_;
  CiOutputs outputs_;

  RunSet whole_;
  std::map<std::string, RunSet> by_label_;
  RecordingWarnings warnings_;
  bool any_sample_ = false;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace prof
