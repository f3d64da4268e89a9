#include "collector/analysis/name_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <set>

#include "collector/analysis/function_index.h"
#include "collector/analysis/scripts.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

constexpr size_t kMostSuggestions = 3;
// Edit distance is quadratic, and a name this long is not typed by hand.
constexpr size_t kLongestComparedName = 120;

std::string comparable_form(std::string_view name) {
  std::string plain(name.substr(0, kLongestComparedName));
  std::erase(plain, '*');
  for (char& character : plain)
    character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return plain;
}

bool matches_wildcard(std::string_view name, std::string_view pattern) {
  const size_t first_star = pattern.find('*');
  if (!name.starts_with(pattern.substr(0, first_star))) return false;
  name.remove_prefix(first_star);
  pattern.remove_prefix(first_star + 1);
  for (size_t star = pattern.find('*'); star != std::string_view::npos; star = pattern.find('*')) {
    const size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

}  // namespace

bool matches_loosely(std::string_view name, std::string_view pattern) {
  return pattern.find('*') != std::string_view::npos ? matches_wildcard(name, pattern)
                                                     : name.find(pattern) != std::string_view::npos;
}

std::vector<bool> match_functions(const Profile& profile, std::string_view pattern) {
  const std::vector<Function>& functions = profile.functions;
  std::vector<bool> matched(functions.size());
  const auto match = [&](const auto& rule) {
    for (FunctionId id = 0; id < functions.size(); ++id) matched[id] = rule(functions[id], id);
    return std::ranges::count(matched, true) != 0;
  };
  const auto is_named = [&](const Function& function, FunctionId) {
    return function.name == pattern || full_signature(function) == pattern ||
           is_in_script(function, pattern) || is_at_place(function, pattern);
  };
  if (match(is_named)) return matched;

  const std::string shown = boost::replace_all_copy(std::string(pattern), "...", kEllipsis);
  const bool is_shortened = shown.find(kEllipsis) != std::string::npos;
  for (const bool signatures : {false, true}) {
    if (!is_shortened) break;
    std::vector<std::string_view> names;
    names.reserve(functions.size());
    for (const Function& function : functions) names.push_back(shown_name(function, signatures));
    const std::vector<std::string> shortened = short_names(names);
    if (match([&](const Function&, FunctionId id) {
          return boost::replace_all_copy(shortened[id], "...", kEllipsis) == shown;
        }))
      return matched;
  }
  const auto is_of_template = [&](const Function& function, FunctionId) {
    return (is_shortened ? template_name(function.name) : without_template_arguments(function.name)) == shown;
  };
  if (match(is_of_template)) return matched;

  const std::string loose = is_shortened ? "*" + boost::replace_all_copy(shown, kEllipsis, "*") + "*" : shown;
  // Otherwise "Vector" would match every function that takes one.
  const bool has_parameters = pattern.find('(') != std::string_view::npos;
  match([&](const Function& function, FunctionId) {
    const std::string& name = has_parameters ? full_signature(function) : function.name;
    return matches_loosely(name, loose) || matches_loosely(without_template_arguments(name), loose);
  });
  return matched;
}

std::string did_you_mean(const std::vector<std::string>& names, std::string_view wanted) {
  const std::string target = comparable_form(without_template_arguments(wanted));
  const size_t most_edits = (std::max<size_t>(target.size(), 3) - 1) / 2;
  // A template is suggested once, in the form that stands for all of its instances.
  std::set<std::string> plain_names;
  for (const std::string& name : names) plain_names.insert(without_template_arguments(name));
  std::set<std::tuple<size_t, size_t, std::string_view>> ranked;
  for (const std::string& name : plain_names) {
    const std::string form = comparable_form(name);
    const std::string unqualified = form.substr(form.find_last_of(":.") + 1);
    size_t distance = std::min(edit_distance(target, form), edit_distance(target, unqualified));
    if (form.find(target) != std::string::npos) distance = std::min<size_t>(distance, 1);
    if (distance <= most_edits) ranked.emplace(distance, name.size(), name);
  }
  std::string text;
  size_t count = 0;
  for (const auto& [distance, size, name] : ranked) {
    if (count == kMostSuggestions || distance > std::get<0>(*ranked.begin()) + 1) break;
    text += fmt::format("{}'{}'", count++ == 0 ? "; did you mean " : " or ", name);
  }
  return text.empty() ? text : text + "?";
}

}  // namespace prof::analysis
