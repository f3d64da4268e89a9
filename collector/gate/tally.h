// Sums a call tree's amounts by function and by path, run by run.
#pragma once

#include <vector>

#include "collector/analysis/heap.h"
#include "collector/gate/matched_runs.h"

namespace prof::gate {

// Which paths' own amount to count, by PathId.
using PathMask = std::vector<bool>;

// A part of the program that may have changed: a function's own time, or its time with its callees.
struct Part {
  FunctionId function = kNone;
  bool with_callees = false;
};

struct PartAmounts {
  std::vector<Amounts> parts;  // in the order of Tally::parts()
  Amounts whole;
};

PathMask both(PathMask first, const PathMask& second);
BySide<double> means(const Series& series);
Amounts minus(Amounts whole, const Series& part);

class Tally {
 public:
  explicit Tally(const MatchedRuns& tree);

  const MatchedRuns& tree() const { return tree_; }
  PathMask everything() const { return PathMask(tree_.paths.size(), true); }

  // Two for each function large enough to matter: its own time, then its time with its callees.
  const std::vector<Part>& parts() const { return parts_; }
  // The index of a function's first part, or kNone.
  uint32_t part_of(FunctionId function) const { return first_part_[function]; }
  PartAmounts part_amounts(const PathMask& mask) const;
  PathMask paths_of(Part part) const;
  void clear_paths_of(size_t part, PathMask& mask) const;

  // A function seen on one side only may have been inlined, split off or renamed on the other. Its own
  // time therefore counts as that of its nearest caller on both sides, which is its owner.
  FunctionId owner(PathId path) const { return owners_[path]; }

  bool is_outermost(PathId path) const { return outermost_[path]; }

  // With callees, for each of `paths`.
  std::vector<Amounts> path_amounts(const std::vector<PathId>& paths, const PathMask& mask) const;
  // With callees, for every path; the mean of the runs.
  BySide<std::vector<double>> mean_path_amounts(const PathMask& mask) const;

 private:
  void find_owners();
  void choose_parts();
  Amounts zeros() const;
  std::vector<analysis::Estimate> path_totals(const Run& run, const PathMask& mask) const;

  const MatchedRuns& tree_;
  std::vector<FunctionId> owners_;
  std::vector<bool> outermost_;
  std::vector<Part> parts_;
  std::vector<uint32_t> first_part_;  // by function, or kNone
};

}  // namespace prof::gate
