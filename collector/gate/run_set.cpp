#include "collector/gate/run_set.h"

#include <algorithm>

#include "collector/gate/matching_names.h"

namespace prof {
namespace {

constexpr double kSecondsPerNanosecond = 1e-9;
// For a run without CPU samples: the period of the slowest clock.
constexpr double kFallbackSampleSeconds = 0.004;

// Measured rather than taken from the frequency, which a tick-bound timer does not reach.
double seconds_per_cpu_sample(const Profile& profile) {
  double nanoseconds = 0;
  double count = 0;
  for (const Sample& sample : profile.samples) {
    if (!on_cpu(sample.state) || sample.value <= 0) continue;
    nanoseconds += static_cast<double>(sample.value);
    ++count;
  }
  return count > 0 ? nanoseconds / count * kSecondsPerNanosecond : kFallbackSampleSeconds;
}

std::vector<bool> stacks_in_use(const Profile& profile, const std::vector<Sample>& samples) {
  std::vector<bool> used(profile.stacks.size());
  for (const Sample& sample : samples) {
    for (StackId stack = sample.stack; stack != kNone && !used[stack]; stack = profile.stacks[stack].parent) {
      used[stack] = true;
    }
  }
  return used;
}

void take_source_position(TreeFunction& to, const std::string& file, uint32_t line, bool replace) {
  if (file.empty() || (!replace && !to.file.empty())) return;
  to.file = file;
  to.line = line;
}

}  // namespace

FunctionId RunSet::intern(size_t side, const Profile& profile, const SourceFrame& frame) {
  const Function& function = profile.functions[frame.function];
  FunctionId id = kNone;
  if (function.named || function.module == kNone) {
    const std::string name = without_clone_suffixes(function.name);
    id = tree_.function_for("named " + name, name);
  } else {
    const Module& module = profile.modules[function.module];
    const std::string offset = function.name.substr(function.name.rfind('+') + 1);
    const std::string group_name = unnamed_code_name(module);
    id = tree_.function_for((module.build_id.empty() ? group_name : module.build_id) + "+" + offset,
                            function.name);
    unnamed_.try_emplace(id, UnnamedCode{module.build_id, group_name});
  }
  TreeFunction& entry = tree_.functions[id];
  const bool first_on_new_side = side == kNew && !entry.sampled[kNew];
  if (function.line != 0) {
    take_source_position(entry, function.file, function.line, first_on_new_side);
  } else {
    take_source_position(entry, frame.file, frame.line, first_on_new_side);
  }
  entry.sampled[side] = true;
  return id;
}

void RunSet::add(size_t side, const Profile& profile, const std::vector<Sample>& samples,
                 TotalFrom total_from) {
  for (const Module& module : profile.modules) {
    if (!module.build_id.empty()) sides_of_build_[module.build_id][side] = true;
  }

  const std::vector<bool> used = stacks_in_use(profile, samples);
  std::vector<FunctionId> function_ids(profile.functions.size(), kNone);
  std::vector<PathId> path_ids(profile.stacks.size(), kNone);
  for (StackId stack = 0; stack < profile.stacks.size(); ++stack) {
    if (!used[stack]) continue;
    const StackNode& node = profile.stacks[stack];
    PathId path = node.parent == kNone ? kNone : path_ids[node.parent];
    for (const SourceFrame& frame : profile.locations[node.location].frames) {
      FunctionId& function = function_ids[frame.function];
      if (function == kNone) function = intern(side, profile, frame);
      path = tree_.path_for(path, function);
    }
    path_ids[stack] = path;
  }

  const double runs_merged = std::max(profile.summary.runs, 1U);
  const double scale = kSecondsPerNanosecond / runs_merged;
  std::map<PathId, double> seconds;
  for (const Sample& sample : samples) {
    if (sample.stack == kNone || sample.value <= 0) continue;
    seconds[path_ids[sample.stack]] += static_cast<double>(sample.value) * scale;
  }

  Run run;
  run.sample_seconds = seconds_per_cpu_sample(profile) / runs_merged;
  for (const auto& [path, time] : seconds) {
    run.self_times.push_back({path, time});
    run.total_seconds += time;
  }
  run.total_is_sampled = total_from == TotalFrom::samples || profile.summary.cpu_ns <= 0;
  if (!run.total_is_sampled) run.total_seconds = static_cast<double>(profile.summary.cpu_ns) * scale;
  tree_.runs[side].push_back(std::move(run));
}

CallTree RunSet::matched() const {
  CallTree result;
  std::vector<FunctionId> function_ids;
  for (FunctionId id = 0; id < tree_.functions.size(); ++id) {
    const TreeFunction& function = tree_.functions[id];
    std::string key = std::to_string(id);
    std::string name = function.name;
    if (const auto unnamed = unnamed_.find(id); unnamed != unnamed_.end()) {
      const auto sides = sides_of_build_.find(unnamed->second.build_id);
      const bool same_module = sides != sides_of_build_.end() && sides->second[kBase] && sides->second[kNew];
      if (!same_module) key = name = unnamed->second.group_name;
    }
    function_ids.push_back(result.function_for(key, name));
    TreeFunction& entry = result.functions[function_ids.back()];
    take_source_position(entry, function.file, function.line, false);
    for (const size_t side : kSides) entry.sampled[side] = entry.sampled[side] || function.sampled[side];
  }

  std::vector<PathId> path_ids;
  path_ids.reserve(tree_.paths.size());
  for (const PathNode& node : tree_.paths) {
    const PathId parent = node.parent == kNone ? kNone : path_ids[node.parent];
    path_ids.push_back(result.path_for(parent, function_ids[node.function]));
  }

  result.runs = tree_.runs;
  for (std::vector<Run>& side_runs : result.runs) {
    for (Run& run : side_runs) {
      for (PathTime& time : run.self_times) time.path = path_ids[time.path];
    }
  }
  return result;
}

}  // namespace prof
