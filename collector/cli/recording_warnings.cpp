#include "collector/cli/recording_warnings.h"

#include <fmt/core.h>

#include "collector/analysis/quality.h"

namespace prof {

void RecordingWarnings::add_line(const std::string& line) {
  constexpr size_t kMostLines = 10;
  // Lines that differ only in their figures say the same thing about another run.
  std::string kind = line;
  std::erase_if(kind, [](char character) { return character >= '0' && character <= '9'; });
  if (kinds_.insert(kind).second && lines_.size() < kMostLines) lines_.push_back(line);
}

void RecordingWarnings::add(const std::string& source, const Profile& profile) {
  const Quality quality = assess_quality(profile);
  for (const std::string& warning : quality.warnings) add_line(fmt::format("{}: {}", source, warning));
  for (const std::string& program : quality.unprofiled) add_line(fmt::format("{}: {}", source, program));
  if (profile.summary.runs > 1) {
    add_line(fmt::format("{}: times are the mean of {} merged runs", source, profile.summary.runs));
  }
  sampling_.insert(fmt::format("{} {}", profile.summary.frequency_hz, profile.summary.wall));
}

std::vector<std::string> RecordingWarnings::lines() const {
  std::vector<std::string> lines = lines_;
  if (kinds_.size() > lines.size()) {
    lines.push_back(
        fmt::format("{} more warnings are left out; see prof info.", kinds_.size() - lines.size()));
  }
  if (sampling_.size() > 1) {
    lines.emplace_back("The recordings differ in --frequency or --wall, and so in what sampling cost them.");
  }
  return lines;
}

}  // namespace prof
