#include "collector/gate/run_endings.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/analysis/alerts.h"
#include "collector/analysis/endings.h"
#include "collector/analysis/selection.h"
#include "collector/base/units.h"

namespace prof::gate {
namespace {

// A framework forks for a death test, and may then exec itself.
bool may_be_death_test(const Profile& profile, const Process& process) {
  ProcessId parent = process.parent;
  while (parent != kNone && profile.processes[parent].pid == process.pid)
    parent = profile.processes[parent].parent;
  return parent != kNone && profile.processes[parent].path == process.path;
}

std::vector<bool> allowed_processes(const Profile& profile, const AllowedCrashes& allowed) {
  if (allowed.processes.empty()) return std::vector<bool>(profile.processes.size());
  analysis::Selection selection;
  selection.processes = allowed.processes;
  return analysis::selected_processes(profile, selection);
}

std::vector<std::string> alert_lines(const Profile& profile, std::vector<analysis::BadEnding> endings) {
  analysis::Alerts alerts(profile, std::move(endings));
  alerts.add(profile.samples);
  return alerts.lines();
}

}  // namespace

RunEndings judge_endings(const Profile& profile, const AllowedCrashes& allowed) {
  const std::vector<bool> is_allowed = allowed_processes(profile, allowed);
  std::vector<analysis::BadEnding> deaths;
  std::vector<analysis::BadEnding> excused;
  std::vector<analysis::BadEnding> failures;
  std::vector<bool> is_told(profile.processes.size());
  for (const analysis::BadEnding& ending : analysis::bad_endings(profile)) {
    const bool is_excused =
        is_allowed[ending.process] ||
        (allowed.death_tests && may_be_death_test(profile, profile.processes[ending.process]));
    (!ending.is_death() ? failures : is_excused ? excused : deaths).push_back(ending);
    is_told[ending.process] = true;
  }
  RunEndings result{deaths.size(), alert_lines(profile, deaths), alert_lines(profile, failures)};
  for (const std::string& line : alert_lines(profile, excused)) result.notes.push_back("Allowed: " + line);
  size_t vanished = 0;
  for (ProcessId id = 0; id < profile.processes.size(); ++id) {
    const Process& process = profile.processes[id];
    if (is_told[id]) continue;
    if (analysis::has_vanished(process)) ++vanished;
    if (process.is_first && analysis::has_failed(process) && profile.summary.runs == 1) {
      result.notes.push_back(
          fmt::format("The command was stopped ({}), so the figures are of the time until then.",
                      analysis::ending_text(process)));
    }
  }
  if (vanished > 0) {
    result.notes.push_back(
        fmt::format("{} ended without calling exit(), and nobody told how, so a crash may be unseen.",
                    format_count(vanished, "process", "processes")));
  }
  return result;
}

void Mishaps::add(size_t side, const std::string& source, const Profile& profile) {
  const std::vector<analysis::BadEnding> endings = analysis::bad_endings(profile);
  if (endings.size() <= most_.at(side)) return;
  most_.at(side) = endings.size();
  has_death_ = has_death_ || endings.front().is_death();
  sentences_.at(side) = fmt::format("In {}, {}.", source, analysis::Alerts(profile, endings).lines().front());
}

std::string Mishaps::text() const {
  return sentences_[0] + (sentences_[0].empty() || sentences_[1].empty() ? "" : " ") + sentences_[1];
}

std::string Mishaps::lead() const {
  return has_death_ ? "A run crashed. " : text().empty() ? "" : "A run failed. ";
}

}  // namespace prof::gate
