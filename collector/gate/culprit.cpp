#include "collector/gate/culprit.h"

#include <algorithm>

#include <array>
#include "collector/analysis/own_code.h"

namespace prof::gate {
namespace {

// A path that holds less of a change than this is not counted as one of its places.
constexpr double kLeastShareOfGrowth = 0.03;

bool starts_a_thread(const TreeFunction& function) {
  constexpr std::array<std::string_view, 8> kStarts = {
      "_start",  "__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main", "clone", "clone3",
      "__clone", "start_thread"};
  return std::ranges::count(kStarts, function.name) > 0;
}

// A new function is tested as part of its caller, but is the better name for growth of just its size.
PathId descend_into_new_code(const MatchedRuns& tree, PathId path, size_t absent_side,
                             const std::vector<double>& growth) {
  const double gained = growth[path];
  for (PathId callee = path + 1; callee < growth.size(); ++callee) {
    const TreeFunction& function = tree.functions[tree.paths[callee].key];
    if (tree.paths[callee].parent != path || function.sampled[absent_side] || !function.named) continue;
    if (growth[callee] >= gained * kBulkOfGrowth && growth[callee] * kBulkOfGrowth <= gained) return callee;
  }
  return path;
}

size_t count_grown_paths(const ChangeMeter& meter, PathId largest, const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  std::vector<double> grown;
  double sum = 0;
  for (PathId path = 0; path < growth.size(); ++path) {
    if (tree.paths[path].key != tree.paths[largest].key || !meter.tally.is_outermost(path)) continue;
    grown.push_back(growth[path]);
    sum += growth[path];
  }
  if (growth[largest] >= sum * kBulkOfGrowth) return 1;
  return std::max<size_t>(
      1, std::ranges::count_if(grown, [&](double g) { return g > sum * kLeastShareOfGrowth; }));
}

PathId nearest_named(const MatchedRuns& tree, PathId path) {
  for (PathId caller = path; caller != kNone; caller = tree.paths[caller].parent) {
    const TreeFunction& function = tree.functions[tree.paths[caller].key];
    if (function.named) return starts_a_thread(function) ? path : caller;
  }
  return path;
}

}  // namespace

bool has_telling_name(const TreeFunction& function) { return function.named && !starts_a_thread(function); }

bool is_system_code(const TreeFunction& function) {
  if (function.script) return function.script != analysis::ScriptOwner::user;
  // Debian's own libraries name their sources by relative paths.
  return !function.file.starts_with('/') || analysis::is_library_source(function.file);
}

std::vector<double> path_growth(const ChangeMeter& meter, const PathMask& mask) {
  BySide<std::vector<double>> amount = meter.tally.mean_path_amounts(mask);
  const bool corrects_speed = meter.reference.moved && !meter.estimator.design().together;
  const double scale = corrects_speed ? meter.reference.new_to_base_speed() : 1;
  for (size_t path = 0; path < mask.size(); ++path) {
    amount[kNew][path] = amount[kNew][path] * scale - amount[kBase][path];
  }
  return amount[kNew];
}

PathId most_grown_path(const MatchedRuns& tree, FunctionId function, const std::vector<double>& growth) {
  PathId best = kNone;
  for (PathId path = 0; path < growth.size(); ++path) {
    if (tree.paths[path].key != function) continue;
    if (best == kNone || growth[path] > growth[best]) best = path;
  }
  return best;
}

PathId answerable_caller(const MatchedRuns& tree, PathId path) {
  const PathId named = nearest_named(tree, path);
  PathId in_runtime = kNone;
  for (PathId caller = named; caller != kNone; caller = tree.paths[caller].parent) {
    const TreeFunction& function = tree.functions[tree.paths[caller].key];
    if (!function.script && !is_system_code(function)) break;
    if (function.script && function.script != analysis::ScriptOwner::runtime) return caller;
    if (function.script && in_runtime == kNone) in_runtime = caller;
  }
  return in_runtime != kNone ? in_runtime : named;
}

Culprit culprit_at(const ChangeMeter& meter, PathId path, const AmountChange& time,
                   const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  // Any other amount's new functions are suspects themselves, and below them is the C++ library's allocator.
  const PathId at = meter.estimator.design().is_timed()
                        ? descend_into_new_code(tree, path, time.gained() > 0 ? kBase : kNew, growth)
                        : path;
  Culprit culprit{
      .key = tree.paths[at].key, .path_count = count_grown_paths(meter, at, growth), .time = time};
  if (const uint32_t part = meter.tally.part_of(culprit.key); at != path && part != kNone)
    culprit.time.amount = means(meter.amounts.parts[part + 1]);
  const PathId named = answerable_caller(tree, at);
  culprit.function = culprit.site = tree.functions[tree.paths[named].key];
  if (named != at) {
    culprit.callee = tree.functions[culprit.key];
    const bool keeps_place = culprit.function.script && !culprit.function.qualifier.empty();
    culprit.function.qualifier =
        (keeps_place ? culprit.function.qualifier + ", " : "") + "its callee " + culprit.callee->label();
  }
  for (PathId caller = at; caller != kNone; caller = tree.paths[caller].parent) {
    if (is_system_code(tree.functions[tree.paths[caller].key])) continue;
    culprit.site = tree.functions[tree.paths[caller].key];
    break;
  }
  for (const analysis::Key key : tree.paths.keys_on(named))
    culprit.path.push_back(tree.functions[key].label());
  return culprit;
}

}  // namespace prof::gate
