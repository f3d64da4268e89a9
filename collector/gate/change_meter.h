#pragma once

#include "collector/gate/comparison.h"
#include "collector/gate/estimator.h"
#include "collector/gate/reference.h"
#include "collector/gate/tally.h"

namespace prof::gate {

// `likely` errs upward 5% of the time. It is for when the total has grown, and only the place is in question.
enum class Bar : uint8_t { proven, likely };

// Measures the change of any piece of a call tree against the unchanged code.
struct ChangeMeter {
  ChangeMeter(const MatchedRuns& tree, Design design);

  // One of `tests` measurements whose intervals hold together. `in_reference` is the part's time within
  // the reference.
  AmountChange against_reference(const Amounts& part, const Amounts& in_reference, size_t tests,
                                 Bar bar = Bar::proven) const;
  AmountChange as_measured(const Amounts& part, size_t tests) const;

  // The same, but where that shows nothing, a change in seconds counts too: all code may have changed.
  AmountChange by_either_evidence(const Amounts& part, const Amounts& in_reference, size_t tests) const;

  double share_per_unit() const;

  Tally tally;
  Estimator estimator;
  Reference reference;
  PartAmounts amounts;  // of the whole tree

 private:
  AmountChange as_share(const Amounts& part, const Difference& amount, size_t tests, Bar bar) const;
};

}  // namespace prof::gate
