#pragma once

#include "collector/gate/comparison.h"

namespace prof::gate {

enum class Verdict : uint8_t { pass, regression, inconclusive };
enum class Basis : uint8_t { total, relative, resolution };

struct Decision {
  Verdict verdict = Verdict::inconclusive;
  Basis basis = Basis::total;  // the evidence that decided
  Interval change;             // the best account of the change in total time
  bool settled = false;        // more runs would add nothing worth their time

  bool improved() const { return verdict == Verdict::pass && change.high < 0; }
};

// `threshold` is the growth to tolerate, as a fraction of the base's total. Of a base near zero, that may be
// less than sampling can see, so growth also passes that is unproven and below the amount `resolution`.
Decision decide(const Evidence& evidence, double threshold, double resolution = 0);

const char* name_of(Verdict verdict);

}  // namespace prof::gate
