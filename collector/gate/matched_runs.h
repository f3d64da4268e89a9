// The call paths of all the runs of a comparison as one tree of functions.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/call_tree.h"
#include "collector/analysis/scripts.h"
#include "collector/gate/harness.h"
#include "collector/gate/statistics.h"

namespace prof::gate {

using PathId = analysis::NodeId;

struct TreeFunction {
  std::string name;
  std::string qualifier;  // where another function of its module has its name
  std::string module;     // where one of another module has; for a script's function, its place
  std::string file;       // of the new side where that has one
  uint32_t line = 0;
  bool named = true;
  std::optional<analysis::ScriptOwner> script;  // whose script it is in, if in one
  BySide<bool> sampled = {false, false};

  bool on_both_sides() const { return sampled[kBase] && sampled[kNew]; }
  std::string label() const { return qualifier.empty() ? name : name + " (" + qualifier + ")"; }
};

struct PathAmount {
  PathId path = kNone;
  double amount = 0;
  double variance = 0;  // from sampling; 0 for a time, whose samples all stand for about as much
};

// Amounts are seconds, bytes or counts.
struct Run {
  double total = 0;  // the kernel's count where that applies, else the sum of the samples
  bool total_is_sampled = false;
  double sample_amount = 0;  // what one sample stands for
  double lost = 0;           // see Selected::lost
  std::vector<PathAmount> self_amounts;
  double elapsed_seconds = 0;             // of a run that `compare` made
  std::vector<BenchmarkTime> benchmarks;  // from a harness that fills a fixed time
};

// One figure of each run.
template <class Figure>
Series series_of(const BySide<std::vector<Run>>& runs, Figure figure) {
  Series series;
  for (const size_t side : kSides) {
    for (const Run& run : runs[side]) series[side].push_back(std::invoke(figure, run));
  }
  return series;
}

struct MatchedRuns {
  std::vector<TreeFunction> functions;  // by key
  // A compiler turns recursion into loops, and splits a function into parts that call each other, differently
  // in each build.
  analysis::CallTree paths{analysis::CallTree::Recursion::direct_folded};
  BySide<std::vector<Run>> runs;
};

}  // namespace prof::gate
