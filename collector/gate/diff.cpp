#include "collector/gate/diff.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "collector/analysis/alerts.h"
#include "collector/base/error.h"
#include "collector/gate/labels.h"
#include "collector/gate/recording_warnings.h"
#include "collector/gate/run_set.h"
#include "collector/profile/reader.h"

namespace prof::gate {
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

// An error names the file, which may be one of many.
Selected select_in_file(const std::string& file, const Profile& profile,
                        const analysis::Selection& selection) {
  try {
    return select_amounts(profile, selection);
  } catch (const Error& error) {
    throw Error(file + ": " + error.what());
  }
}

bool has_command_died(const Profile& profile) {
  return std::ranges::any_of(analysis::bad_endings(profile), [&](const analysis::BadEnding& ending) {
    return ending.is_death() && profile.processes[ending.process].is_first;
  });
}

std::string cut_short_text(const std::vector<std::string>& files, bool are_left_out) {
  const std::string subject = files.size() == 1
                                  ? files.front() + " was"
                                  : fmt::format("{} and {} more were", files.front(), files.size() - 1);
  return subject + (are_left_out
                        ? " cut short, and left out."
                        : " cut short, so its figures are of only a part of the run. Record it again.");
}

}  // namespace

ComparisonResult diff_profiles(const BySide<std::vector<std::string>>& paths,
                               const analysis::Selection& selection, const std::string& per_label,
                               Design design) {
  ComparisonResult result{.metric = selection.metric};
  RunSet whole;
  std::map<std::string, RunSet> by_label;
  BySide<std::vector<std::string>> cut;
  BySide<Selected> nothing;  // for a run that lacks a label
  design.unit = gate_metric(selection.metric).unit;
  RecordingWarnings warnings(design.unit);
  bool all_timed_out = true;
  bool any_sample = false;
  const auto add_run = [&](size_t side, const std::string& file, const Profile& profile) {
    const Selected samples = select_in_file(file, profile, selection);
    any_sample = any_sample || filters_match(profile, selection, samples);
    nothing[side] = samples.emptied();
    if (!design.is_timed()) result.heap_is_unseen |= programs_with_unseen_heap(profile, selection) > 0;
    warnings.add(side, file, profile);
    const analysis::InterpreterFold fold(profile, selection);
    whole.add(side, profile, samples, total_source_for(selection), fold);
    if (per_label.empty()) return;
    for (const auto& [label, group] : samples_by_label(profile, samples, per_label)) {
      RunSet& runs = by_label[label];
      check_label_value_count(by_label.size(), per_label);
      runs.add(side, profile, group, TotalFrom::samples, fold);
    }
  };
  for (const size_t side : kSides) {
    for (const std::string& path : paths[side]) {
      for (const std::string& file : profiles_at(path)) {
        const Profile profile = read_profile(file);
        const bool has_died = has_command_died(profile);
        result.mishaps.add(side, file, profile);
        all_timed_out = all_timed_out && profile.summary.finished && profile.summary.timed_out && !has_died;
        if (profile.summary.finished && !profile.summary.timed_out && !has_died) {
          add_run(side, file, profile);
        } else {
          cut[side].push_back(file);
        }
      }
    }
  }
  for (const size_t side : kSides) {
    const bool has_whole_run = whole.runs(side) > 0;
    // Where a timeout ended every run, it was the way to choose their length.
    if (!cut[side].empty() && !all_timed_out) {
      result.banner += (result.banner.empty() ? "" : " ") + cut_short_text(cut[side], has_whole_run);
      if (!has_whole_run) design.error_rate = 0;
    }
    for (const std::string& file : cut[side]) {
      if (!has_whole_run) add_run(side, file, read_profile(file, {.quiet = true}));
    }
    result.titles[side] = paths[side].front() + (paths[side].size() > 1 ? " and others" : "");
    if (whole.runs(side) > 1) result.titles[side] += fmt::format(" ({} files)", whole.runs(side));
  }
  if (!any_sample && selection.filters()) throw Error("no sample passes the filters");
  if (!per_label.empty()) check_label_value_count(by_label.size(), per_label);

  result.whole = compare_runs(whole.matched(), design);
  design.comparisons = std::max<size_t>(by_label.size(), 1);
  for (auto& [label, runs] : by_label) {
    for (const size_t side : kSides) {
      while (runs.runs(side) < whole.runs(side)) runs.add(side, {}, nothing[side], TotalFrom::samples);
    }
    result.labels.push_back({label, compare_runs(runs.matched(), design)});
  }
  result.warnings = warnings.lines();
  return result;
}

}  // namespace prof::gate
