// Finds the code that did not change, to serve as each run's own measure of the machine's speed.
#pragma once

#include <optional>

#include "collector/gate/estimator.h"
#include "collector/gate/tally.h"

namespace prof::gate {

struct Reference {
  PathMask paths;
  PartAmounts amounts;  // within those paths
  // The time of the parts that moved against it, if any did. Parts that are merely erratic are in neither.
  std::optional<Amounts> moved;
  // The most by which one part, of up to half the reference, may have slowed down unnoticed.
  double hidden_seconds = 0;
  // The same for any part that blame could single out, however large.
  double blameable_seconds = 0;

  // Scales a time on the new side to the speed at which the base side ran.
  double new_to_base_speed() const;
};

// Starts from the whole program and sets aside, one at a time, the part that moved most clearly against
// the rest, or else one too erratic to tell the time by, until there is neither. What is not a time needs no
// reference: nothing is set aside, and no part is cleared.
Reference find_reference(const Tally& tally, const Estimator& estimator);

}  // namespace prof::gate
