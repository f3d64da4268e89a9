#include "collector/gate/name_search.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "collector/analysis/name_search.h"
#include "collector/analysis/scripts.h"
#include "collector/analysis/selection.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"

namespace prof::gate {
namespace {

constexpr size_t kMostSuggestions = 3;
// Edit distance is quadratic, and a name this long is not typed by hand.
constexpr size_t kLongestComparedName = 120;

std::string comparable_form(std::string_view name) {
  std::string plain = analysis::without_template_arguments(name).substr(0, kLongestComparedName);
  std::erase(plain, '*');
  for (char& character : plain)
    character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return plain;
}

}  // namespace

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

std::vector<std::string> near_names(const std::vector<std::string>& names, std::string_view wanted) {
  const std::string target = comparable_form(wanted);
  std::set<std::tuple<size_t, size_t, std::string>> ranked;
  for (const std::string& name : names) {
    const std::string form = comparable_form(name);
    const std::string unqualified = form.substr(form.rfind(':') + 1);
    size_t distance = std::min(edit_distance(target, form), edit_distance(target, unqualified));
    if (form.find(target) != std::string::npos) distance = std::min<size_t>(distance, 1);
    if (distance <= std::max<size_t>(2, target.size() / 2)) ranked.emplace(distance, name.size(), name);
  }
  std::vector<std::string> nearest;
  for (const auto& entry : ranked) {
    if (nearest.size() < kMostSuggestions) nearest.push_back(std::get<std::string>(entry));
  }
  return nearest;
}

}  // namespace prof::gate
