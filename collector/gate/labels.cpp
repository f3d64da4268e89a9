#include "collector/gate/labels.h"

#include <fmt/format.h>

#include "collector/analysis/selection.h"
#include "collector/base/error.h"

namespace prof::gate {

std::map<std::string, Selected> samples_by_label(const Profile& profile, const Selected& selected,
                                                 const std::string& key) {
  std::map<std::string, Selected> groups;
  for (size_t i = 0; i < selected.samples.size(); ++i) {
    const std::string* value = analysis::find_label(profile, selected.samples[i], key);
    if (value == nullptr) continue;
    Selected& group = groups.try_emplace(key + "=" + *value, selected.emptied()).first->second;
    group.samples.push_back(selected.samples[i]);
    if (!selected.variances.empty()) group.variances.push_back(selected.variances[i]);
  }
  return groups;
}

void check_label_value_count(size_t values, const std::string& key) {
  if (values == 0) throw Error(fmt::format("no sample has the label '{}'", key));
  if (values > kMostLabelValues) {
    throw Error(fmt::format("the label '{}' has more than {} values; choose some with --label", key,
                            kMostLabelValues));
  }
}

}  // namespace prof::gate
