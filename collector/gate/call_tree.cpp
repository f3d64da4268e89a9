#include "collector/gate/call_tree.h"

#include <algorithm>

#include "collector/base/error.h"

namespace prof {

FunctionId CallTree::function_for(const std::string& key, const std::string& name) {
  const auto [entry, added] = function_ids_.try_emplace(key, static_cast<FunctionId>(functions.size()));
  if (added) functions.push_back({.name = name});
  return entry->second;
}

PathId CallTree::path_for(PathId parent, FunctionId function) {
  if (parent != kNone && paths[parent].function == function) return parent;
  const uint64_t key = (uint64_t{parent} << 32U) | function;
  const auto [entry, added] = path_ids_.try_emplace(key, static_cast<PathId>(paths.size()));
  if (added) paths.push_back({parent, function});
  if (paths.size() > kMostPaths) {
    throw Error("cannot compare more than " + std::to_string(kMostPaths) + " distinct call paths");
  }
  return entry->second;
}

std::vector<std::string> CallTree::names_on(PathId path) const {
  std::vector<std::string> names;
  for (; path != kNone; path = paths[path].parent) names.push_back(functions[paths[path].function].name);
  std::reverse(names.begin(), names.end());
  return names;
}

}  // namespace prof
