#include "collector/gate/run_set.h"

#include <algorithm>
#include <map>

#include "collector/analysis/function_index.h"
#include "collector/base/error.h"

namespace prof::gate {
namespace {

// For a run without CPU samples: the period of the slowest clock.
constexpr double kFallbackSampleNs = 4e6;
// About a gigabyte of working memory in a comparison.
constexpr size_t kMostPaths = 8'000'000;

// Measured rather than taken from the frequency, which a tick-bound timer does not reach.
double nanoseconds_per_cpu_sample(const Profile& profile) {
  double nanoseconds = 0;
  double count = 0;
  for (const Sample& sample : profile.samples) {
    if (!on_cpu(sample.state) || sample.value <= 0) continue;
    nanoseconds += static_cast<double>(sample.value);
    ++count;
  }
  return count > 0 ? nanoseconds / count : kFallbackSampleNs;
}

std::vector<Sample> allocating_stacks(const Profile& profile) {
  std::vector<Sample> samples;
  std::vector<bool> seen(profile.stacks.size());
  for (const HeapChange& change : profile.heap) {
    if (!seen[change.stack]) samples.push_back({.thread = change.thread, .stack = change.stack});
    seen[change.stack] = true;
  }
  return samples;
}

TreeFunction tree_function(const analysis::FunctionIndex::Entry& entry) {
  TreeFunction function{.name = std::string(entry.name),
                        .qualifier = entry.qualifier,
                        .module = std::string(entry.in_other_modules ? entry.module : ""),
                        .named = entry.function->named};
  if (!analysis::is_script(*entry.function)) return function;
  function.script = analysis::owner_of_script(entry.function->file);
  if (entry.qualifier.empty()) function.module = entry.place;
  return function;
}

}  // namespace

Run& RunSet::add(size_t side, const Profile& profile, const Selected& selected, TotalFrom total_from,
                 const analysis::InterpreterFold& fold) {
  Side& to = sides_[side];
  std::vector<ModuleId> modules;
  modules.reserve(profile.modules.size());
  for (const Module& module : profile.modules) modules.push_back(to.modules.id(module));
  const auto key_of = [&](const analysis::Frame& frame) {
    Function function = profile.functions[frame.source.function];
    if (function.module != kNone) function.module = modules[function.module];
    const auto [id, is_new] = to.functions.intern(function);
    if (is_new)
      to.positions.push_back(function.line != 0 ? SourceFrame{id, function.file, function.line}
                                                : frame.source);
    return id;
  };
  const std::vector<PathId> path_of = to.paths.add(profile, selected.samples, key_of, fold);
  if (to.paths.size() > kMostPaths)
    throw Error("cannot compare more than " + std::to_string(kMostPaths) + " distinct call paths");

  const bool is_timed = selected.unit == Unit::nanoseconds;
  // Code that holds nothing at the peak or the end is still part of this build.
  if (!is_timed) to.paths.add(profile, allocating_stacks(profile), key_of, fold);

  const double scale = per_run_scale(profile, selected.unit);
  std::map<PathId, analysis::Estimate> sums;
  for (size_t i = 0; i < selected.samples.size(); ++i) {
    if (selected.samples[i].value > 0) sums[path_of[selected.samples[i].stack]] += selected.estimate(i);
  }

  Run& run = runs_[side].emplace_back();
  run.sample_amount = (is_timed ? nanoseconds_per_cpu_sample(profile) : selected.unseen) * scale;
  run.lost = selected.lost * scale;
  for (const auto& [path, sum] : sums) {
    run.self_amounts.push_back({path, sum.value * scale, sum.variance * scale * scale});
    run.total += sum.value * scale;
  }
  const int64_t exact_ns = exact_total_ns(profile, total_from);
  run.total_is_sampled = exact_ns <= 0;
  if (!run.total_is_sampled) run.total = static_cast<double>(exact_ns) * scale;
  return run;
}

MatchedRuns RunSet::matched() const {
  BySide<Profile> builds;
  for (const size_t side : kSides)
    builds[side] = {.modules = sides_[side].modules.values(), .functions = sides_[side].functions.values()};
  const analysis::FunctionIndex index({&builds[kBase], &builds[kNew]}, false);

  MatchedRuns result;
  for (analysis::Key key = 0; key < index.size(); ++key)
    result.functions.push_back(tree_function(index[key]));
  for (const size_t side : kSides) {
    const Side& from = sides_[side];
    for (FunctionId id = 0; id < from.functions.size(); ++id) {
      TreeFunction& function = result.functions[index.key(id, side)];
      const bool is_first = !std::exchange(function.sampled[side], true);
      if (function.script && !analysis::is_file_name(from.positions[id].file)) continue;
      if (from.positions[id].file.empty() || !(is_first || function.file.empty())) continue;
      function.file = from.positions[id].file;
      function.line = from.positions[id].line;
    }
    std::vector<PathId> paths;
    for (PathId id = 0; id < from.paths.size(); ++id) {
      const auto [parent, function] = from.paths[id];
      paths.push_back(result.paths.child(parent == kNone ? kNone : paths[parent], index.key(function, side)));
    }
    for (Run& run : result.runs[side] = runs_[side]) {
      for (PathAmount& own : run.self_amounts) own.path = paths[own.path];
    }
  }
  return result;
}

}  // namespace prof::gate
