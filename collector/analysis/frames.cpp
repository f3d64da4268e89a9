#include "collector/analysis/frames.h"

#include <algorithm>

#include "collector/base/text.h"

namespace prof {

std::vector<FunctionId> stack_functions(const Profile& profile, StackId stack) {
  std::vector<FunctionId> functions;
  for_each_frame(profile, stack,
                 [&](const Location&, const SourceFrame& frame) { functions.push_back(frame.function); });
  std::reverse(functions.begin(), functions.end());
  return functions;
}

std::vector<int64_t> stack_weights(const Profile& profile, std::span<const Sample> samples) {
  std::vector<int64_t> weights(profile.stacks.size());
  for (const Sample& sample : samples) weights[sample.stack] += sample.value;
  return weights;
}

std::vector<int64_t> cumulative_weights(const Profile& profile, std::vector<int64_t> weights) {
  for (size_t stack = weights.size(); stack-- > 0;) {
    const StackId parent = profile.stacks[stack].parent;
    if (parent != kNone) weights[parent] += weights[stack];
  }
  return weights;
}

std::vector<bool> used_stacks(const Profile& profile, std::span<const Sample> samples) {
  std::vector<bool> used(profile.stacks.size());
  for (const Sample& sample : samples) {
    for (StackId stack = sample.stack; stack != kNone && !used[stack]; stack = profile.stacks[stack].parent) {
      used[stack] = true;
    }
  }
  return used;
}

std::vector<bool> truncated_stacks(const Profile& profile) {
  std::vector<bool> truncated(profile.stacks.size());
  for (size_t stack = 0; stack < truncated.size(); ++stack) {
    const StackNode& node = profile.stacks[stack];
    if (node.parent != kNone) {
      truncated[stack] = truncated[node.parent];
    } else {
      const FunctionId root = profile.locations[node.location].frames.front().function;
      truncated[stack] = profile.functions[root].marker == Marker::truncated;
    }
  }
  return truncated;
}

int64_t total_weight(std::span<const Sample> samples) {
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

std::string_view thread_name(const Profile& profile, const Thread& thread) {
  return thread.name.empty() ? process_name(profile.processes[thread.process]) : thread.name;
}

}  // namespace prof
