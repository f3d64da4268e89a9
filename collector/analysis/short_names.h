// Shortens the names of functions by their structure: scopes, template arguments and parameter lists.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace prof::analysis {

// What stands for a part that is left out.
inline constexpr std::string_view kEllipsis = "…";

// A form of each name that has at most 80 columns, such as "std::_Hashtable<…>::_M_find_before_node". Names
// that differ stay different: they keep the first arguments that do, as in "std::sort<…Row*…>".
std::vector<std::string> short_names(std::span<const std::string_view> names);

// What all instances of a template are called, such as "std::vector<…>::push_back". Any other name is its
// own.
std::string template_name(std::string_view name);

// As people write it: "std::vector::push_back".
std::string without_template_arguments(std::string_view name);

// Cuts a result of terminal_text to a width. The end of a name says the most, so the namespaces of its
// arguments go first, then its outer scopes.
std::string fit_name(std::string_view safe_name, size_t columns);

}  // namespace prof::analysis
