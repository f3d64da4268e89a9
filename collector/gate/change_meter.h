#pragma once

#include "collector/gate/comparison.h"
#include "collector/gate/estimator.h"
#include "collector/gate/reference.h"
#include "collector/gate/tally.h"

namespace prof::gate {

// Measures the change of any piece of a call tree against the unchanged code.
struct ChangeMeter {
  ChangeMeter(const MatchedRuns& tree, Design design);

  // One of `tests` measurements whose intervals hold together. `in_reference` is the part's time within
  // the reference.
  TimeChange against_reference(const Series& part, const Series& in_reference, size_t tests) const;
  TimeChange in_seconds(const Series& part, size_t tests) const;

  // The same, but where that shows nothing, a change in seconds counts too: all code may have changed.
  TimeChange by_either_evidence(const Series& part, const Series& in_reference, size_t tests) const;

  // A lower bar, for when the total is proven to have grown and only the place is in question.
  bool stands_out(const Series& part, const Series& in_reference, size_t tests) const;

  double share_per_second() const;

  Tally tally;
  Estimator estimator;
  Reference reference;
  PartTimes times;  // of the whole tree

 private:
  TimeChange as_share(const Series& part, const Difference& seconds, size_t tests) const;
};

}  // namespace prof::gate
