// What changed between two groups of runs, and whether that is a regression. docs/statistics.md explains
// the method. Amounts are seconds, bytes or counts per run; changes are fractions of the base's total.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/gate/matched_runs.h"
#include "collector/gate/statistics.h"

namespace prof::gate {

enum class Trend : uint8_t { within_noise, grew, shrank };

struct AmountChange {
  BySide<double> amount = {0, 0};  // as measured
  Interval change;                 // against the unchanged code where that proves it, and else as measured
  Trend trend = Trend::within_noise;

  bool is_proven() const { return trend != Trend::within_noise; }
  double gained() const { return amount[kNew] - amount[kBase]; }
};

struct FunctionChange {
  TreeFunction function;
  AmountChange self;   // includes callees that are on one side only
  AmountChange total;  // with all callees
};

struct PathChange {
  uint32_t parent = kNone;  // an index into Comparison::paths, lower than this one's
  FunctionId key = kNone;
  std::string function;
  AmountChange total;
  bool is_source = false;  // it changed, and its callees do not account for that
};

// A function that accounts for a change, in either direction. The change is proven unless its trend is within
// noise.
struct Culprit {
  FunctionId key = kNone;
  TreeFunction function;
  TreeFunction site;                   // the function, or its nearest caller that is not system code
  std::vector<std::string> path;       // the call path that changed most, outermost first
  size_t path_count = 1;               // of those that share the change, if no one holds the bulk of it
  std::optional<TreeFunction> callee;  // where the change was found, if the function answers for it
  AmountChange time;
  bool grew_as_measured = false;  // and not only against other code, which may have got faster
  bool only_encloses = false;     // the change is somewhere in it or its callees, and none of them stands out
  bool is_tentative = false;      // more runs may name another function

  std::string unnamed_callee() const { return callee && !callee->named ? callee->label() : ""; }
};

inline bool names_a_place(const std::vector<Culprit>& culprits) {
  return !culprits.empty() && !culprits.front().only_encloses;
}

struct Evidence {
  Interval total;   // from the runs' totals
  Interval growth;  // the same as an amount, which has a meaning also where the base has none
  std::optional<Interval> relative;  // from the parts that moved against the rest, if any did
  double hidden = 0;                 // the most that one more part may have added unnoticed
  bool spread_out = false;           // nothing moved, and no one part can hold half of the total's change
  bool outside_samples = false;      // the samples hold less than half of the total's change
  std::vector<Culprit> culprits;     // worst first
  std::vector<Culprit> gains;        // largest first
};

struct Comparison {
  Design design;
  Series run_totals;
  BySide<double> sampled = {0, 0};
  Evidence evidence;
  // The culprits and gains, and the largest changes of other functions, proven or not. Proven and large ones
  // are first. Every view takes its headline, colours and lists from these, so that they agree.
  std::vector<Culprit> changes;
  std::vector<FunctionChange> functions;  // largest change of self time first, changes within noise last
  std::vector<PathChange> paths;

  std::vector<std::string> names_on(uint32_t path) const;  // outermost first
};

// Both need a run on each side, and equally many under a paired design.
Evidence weigh_evidence(MatchedRuns tree, Design design);
Comparison compare_runs(MatchedRuns tree, Design design);

}  // namespace prof::gate
