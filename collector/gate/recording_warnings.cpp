#include "collector/gate/recording_warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "collector/analysis/quality.h"

namespace prof::gate {
namespace {

// The others are of time that is in no sample.
bool bears_on_heap(const analysis::Warning& warning, const Profile& profile,
                   const analysis::Quality& quality) {
  constexpr std::array<std::string_view, 4> kTopics = {"unfinished", "segments", "truncated", "unread"};
  return std::ranges::count(kTopics, warning.topic) > 0 ||
         std::ranges::count(profile.summary.warnings, warning.text) > 0 ||
         std::ranges::count(quality.unprofiled, warning.text) > 0;
}

}  // namespace

void RecordingWarnings::add(size_t side, const std::string& source, const Profile& profile) {
  constexpr size_t kMostLines = 10;
  const analysis::Quality quality = analysis::assess_quality(profile);
  const auto add_line = [&](std::string topic, const std::string& line) {
    // The collector's own warnings are their own topics, and differ from run to run in their figures.
    std::erase_if(topic, [](char c) { return (c >= '0' && c <= '9') || c == ','; });
    if (topics_.emplace(side, topic).second && lines_.size() < kMostLines)
      lines_.push_back(source + ": " + line);
  };
  for (const analysis::Warning& warning : quality.by_topic) {
    if (is_timed_ || bears_on_heap(warning, profile, quality)) add_line(warning.topic, warning.text);
  }
  if (profile.summary.runs > 1) {
    add_line("merged", fmt::format("{} are the mean of {} merged runs", is_timed_ ? "times" : "figures",
                                   profile.summary.runs));
  }
  if (is_timed_) sampling_.emplace(profile.summary.frequency_hz, profile.summary.wall);
}

std::vector<std::string> RecordingWarnings::lines() const {
  std::vector<std::string> lines = lines_;
  if (topics_.size() > lines.size()) {
    lines.push_back(
        fmt::format("{} more warnings are left out; see prof info.", topics_.size() - lines.size()));
  }
  if (sampling_.size() > 1) {
    lines.emplace_back("The recordings differ in --frequency or --wall, and so in what sampling cost them.");
  }
  return lines;
}

}  // namespace prof::gate
