#include "collector/analysis/frames.h"

#include <filesystem>

#include "collector/base/text.h"

namespace prof::analysis {

FrameKind frame_kind(const Profile& profile, const Frame& frame) {
  return frame.inline_depth > 0 ? FrameKind::inlined : profile.functions[frame.source.function].kind;
}

const Function& physical_function(const Profile& profile, StackId stack) {
  return profile.functions[profile.locations[profile.stacks[stack].location].frames.front().function];
}

std::vector<const SourceFrame*> frames_of(const Profile& profile, StackId stack, const FrameFold& fold) {
  std::vector<const SourceFrame*> frames;
  visit_frames(profile, stack, fold, [&](const Frame& frame) {
    frames.push_back(&frame.source);
    return true;
  });
  return frames;
}

std::vector<const SourceFrame*> shown_leaves(const Profile& profile, const FrameFold& fold) {
  std::vector<const SourceFrame*> leaves(profile.stacks.size());
  for (const FrameFold::Rule rule : fold.rules()) {
    std::vector<const SourceFrame*> nearest(profile.stacks.size());  // under this rule
    for (StackId node = 0; node < nearest.size(); ++node) {
      const auto [parent, location] = profile.stacks[node];
      const std::vector<SourceFrame>& frames = profile.locations[location].frames;
      if (parent != kNone) nearest[node] = nearest[parent];
      for (uint32_t depth = 0; depth < frames.size(); ++depth) {
        if (fold.shows(rule, node, depth)) nearest[node] = &frames[depth];
      }
      if (fold.rule_of(node) == rule) leaves[node] = nearest[node];
    }
  }
  return leaves;
}

bool marks_unknown_frames(const Function& function) {
  const Marker marker = function.marker;
  return marker == Marker::truncated || marker == Marker::gap || marker == Marker::unread;
}

int64_t total_value(std::span<const Sample> samples) {
  int64_t total = 0;
  for (const Sample& sample : samples) total += sample.value;
  return total;
}

std::string_view module_name(const Profile& profile, ModuleId module) {
  return module == kNone ? std::string_view() : base_name(profile.modules[module].path);
}

std::string_view process_name(const Process& process) {
  if (!process.path.empty()) return base_name(process.path);
  return process.arguments.empty() ? "[unknown]" : base_name(process.arguments.front());
}

std::string_view process_title(const Process& process) {
  return process.title.empty() ? process_name(process) : process.title;
}

std::vector<std::string> path_endings(std::string_view file) {
  constexpr size_t kMostEndings = 16;
  const auto path = std::filesystem::path(file).lexically_normal();
  std::vector<std::string> endings;
  for (auto part = path.end(); part != path.begin() && *--part != ".." && endings.size() < kMostEndings;)
    endings.push_back(endings.empty() ? *part : *part / endings.back());
  return endings;
}

std::string_view thread_name(const Profile& profile, const Thread& thread) {
  return thread.name.empty() ? process_name(profile.processes[thread.process]) : thread.name;
}

}  // namespace prof::analysis
