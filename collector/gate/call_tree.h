// The call paths of all the runs of a comparison as one tree of functions.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/gate/statistics.h"
#include "collector/profile/profile.h"

namespace prof {

using PathId = uint32_t;

struct TreeFunction {
  std::string name;
  std::string file;  // of the new side where that has one
  uint32_t line = 0;
  BySide<bool> sampled = {false, false};

  bool on_both_sides() const { return sampled[kBase] && sampled[kNew]; }
};

struct PathNode {
  PathId parent = kNone;  // lower than the node's own id
  FunctionId function = kNone;
};

struct PathTime {
  PathId path = kNone;
  double seconds = 0;
};

struct Run {
  double total_seconds = 0;  // the kernel's count where that applies, else the sum of the samples
  bool total_is_sampled = false;
  double sample_seconds = 0;  // what one sample stands for
  std::vector<PathTime> self_times;
};

class CallTree {
 public:
  // About a gigabyte of working memory in a comparison.
  static constexpr size_t kMostPaths = 8'000'000;

  // Returns the function with this key, and adds it under `name` if there is none.
  FunctionId function_for(const std::string& key, const std::string& name);

  // A function that calls itself stays one node: a compiler turns recursion into loops, and splits a
  // function into parts that call each other, differently in each build.
  PathId path_for(PathId parent, FunctionId function);

  std::vector<std::string> names_on(PathId path) const;  // outermost first

  std::vector<TreeFunction> functions;
  std::vector<PathNode> paths;
  BySide<std::vector<Run>> runs;

 private:
  std::unordered_map<std::string, FunctionId> function_ids_;
  std::unordered_map<uint64_t, PathId> path_ids_;
};

}  // namespace prof
