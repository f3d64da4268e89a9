// The sentences about a change that diff and compare share.
#pragma once

#include <string>
#include <vector>

#include "collector/gate/comparison.h"
#include "collector/gate/reports/ci_report.h"

namespace prof::gate {

// "+5.2% (99% interval +3.1% to +7.3%)"
std::string estimate_text(const Interval& change, const Design& design);

// "1.50 s to 1.59 s", and unless the base has nothing to take a fraction of, ", " and the estimate of
// `change`.
std::string totals_text(const Comparison& comparison, const Interval& change);

// Of the measured amounts: "+30.0%", "new" or "gone".
std::string own_change_text(const AmountChange& time);

// "parse went from 300 ms to 390 ms (+30.0%), which is +6.0% of the total (+4.1% to +7.9%)"
std::string culprit_text(const Culprit& culprit, Unit unit);

// That sentence after `prefix`, and then where the function is.
void add_culprit_lines(const Culprit& culprit, Unit unit, const std::string& prefix,
                       std::vector<std::string>& lines);

std::vector<Annotation> culprit_annotations(const std::vector<Culprit>& culprits, Unit unit,
                                            const std::string& headline);

// "main > run > parse", with the middle of a long path left out.
std::string path_text(const std::vector<std::string>& names);

}  // namespace prof::gate
