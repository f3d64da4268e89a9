// What a few pairs in turn show that the main evidence cannot: the cost of sharing a CPU, and elapsed time.
#pragma once

#include "collector/gate/matched_runs.h"

namespace prof::gate {

// How many times longer a pair takes on one CPU than in turn, mostly because each empties the other's caches.
// The work that one command adds is done at the end, alone, and costs no more than usual. So the cost shrinks
// a change by this factor.
class SharingCost {
 public:
  // Compares the latest pair of each, which met much the same machine.
  void add(const BySide<std::vector<Run>>& in_turn, const BySide<std::vector<Run>>& together);

  // Exactly 1 until the runs show it to be more.
  Interval factor() const;
  // Whether it seems large, so that more pairs in turn are worth their time.
  bool matters() const;

 private:
  Interval excess() const;

  Series seconds_;  // in turn as the base, together as the new
};

// The change of a figure over the few pairs in turn.
Interval change_in_turn(const BySide<std::vector<Run>>& in_turn, double Run::*figure);

// Whether such a change is further above `limit` than chance often puts it.
bool seems_to_exceed(const Interval& change, double limit);

// Whether more pairs in turn may well show that elapsed time grew by more than `threshold`.
bool elapsed_time_is_in_doubt(const BySide<std::vector<Run>>& in_turn, double threshold);

struct ElapsedChange {
  BySide<double> seconds = {0, 0};
  Interval change;
  bool on_shared_cpu = false;  // so the figures show only that it grew, not by how much
  bool grew = false;           // clearly by more than the limit
};

// Runs together are quoted where they prove growth that too few runs in turn neither prove nor deny. Each
// command of a pair is delayed alike, so the one that waits more still ends later.
ElapsedChange elapsed_change(const BySide<std::vector<Run>>& in_turn,
                             const BySide<std::vector<Run>>& together, double limit);

}  // namespace prof::gate
