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

// An offset means nothing to a person. Gives the innermost path on the way to `path` that ends in a name, or
// `path` itself if that name is only the start of a thread.
PathId nearest_named(const MatchedRuns& tree, PathId path);

// `time` is the change of the function at `path`, and `growth` is positive in that change's direction.
Culprit culprit_at(const ChangeMeter& meter, PathId path, const TimeChange& time,
                   const std::vector<double>& growth);

}  // namespace prof::gate
