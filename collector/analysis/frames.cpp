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

std::vector<const SourceFrame*> frames_of(const Profile& profile, StackId stack,
                                          const InterpreterFold& fold) {
  std::vector<const SourceFrame*> frames;
  for (StackId node = stack; node != kNone; node = profile.stacks[node].parent) {
    if (fold.hides(node, stack)) continue;
    const Location& location = profile.locations[profile.stacks[node].location];
    for (size_t depth = location.frames.size(); depth-- > 0;) frames.push_back(&location.frames[depth]);
  }
  return frames;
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
