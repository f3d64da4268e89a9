// Names a change as a person would, once the part that holds it is known.
#pragma once

#include <vector>

#include "collector/gate/change_meter.h"

namespace prof::gate {

// One function or path stands for a change when it holds this much of it.
inline constexpr double kBulkOfGrowth = 0.8;

// False for an offset, and for what every thread starts with.
bool has_telling_name(const TreeFunction& function);
bool is_system_code(const TreeFunction& function);

// What each path gained, callees included, among the paths in `mask`.
std::vector<double> path_growth(const ChangeMeter& meter, const PathMask& mask);
PathId most_grown_path(const MatchedRuns& tree, FunctionId function, const std::vector<double>& growth);

// The innermost path on the way to `path` whose function answers for it. An offset means nothing to a person,
// so that is the nearest with a name, unless this only starts the thread. And a script answers for its calls
// of the system's libraries and of its runtime's.
PathId answerable_caller(const MatchedRuns& tree, PathId path);

// `time` is the change of the function at `path`, and `growth` is positive in that change's direction.
Culprit culprit_at(const ChangeMeter& meter, PathId path, const AmountChange& time,
                   const std::vector<double>& growth);

}  // namespace prof::gate
