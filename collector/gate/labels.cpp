#include "collector/gate/labels.h"

#include <fmt/format.h>

#include "collector/analysis/selection.h"
#include "collector/base/error.h"

namespace prof::gate {

std::map<std::string, std::vector<Sample>> samples_by_label(const Profile& profile,
                                                            const std::vector<Sample>& samples,
                                                            const std::string& key) {
  std::map<std::string, std::vector<Sample>> groups;
  for (const Sample& sample : samples) {
    if (const std::string* value = analysis::find_label(profile, sample, key))
      groups[key + "=" + *value].push_back(sample);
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
