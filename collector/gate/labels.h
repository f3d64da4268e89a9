#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/gate/metrics.h"

namespace prof::gate {

// Each value gets a report of its own. More than this many are request ids or the like, not tests.
inline constexpr size_t kMostLabelValues = 2000;

// The samples that have the label `key`, under "key=value".
std::map<std::string, Selected> samples_by_label(const Profile& profile, const Selected& selected,
                                                 const std::string& key);

// Throws Error for no value, or too many.
void check_label_value_count(size_t values, const std::string& key);

}  // namespace prof::gate
