#include "collector/gate/name_search.h"

#include "collector/analysis/name_search.h"
#include "collector/analysis/scripts.h"
#include "collector/analysis/short_names.h"

namespace prof::gate {

std::vector<bool> functions_named(const Profile& profile, const std::string& pattern) {
  std::vector<bool> matches(profile.functions.size());
  bool any = false;
  for (size_t id = 0; id < matches.size(); ++id) {
    const Function& function = profile.functions[id];
    matches[id] = function.name == pattern || function.signature == pattern ||
                  analysis::without_template_arguments(function.name) == pattern ||
                  analysis::is_at_place(function, pattern);
    any = any || matches[id];
  }
  return any || pattern.find('*') == std::string::npos ? matches
                                                       : analysis::match_functions(profile, pattern);
}

}  // namespace prof::gate
