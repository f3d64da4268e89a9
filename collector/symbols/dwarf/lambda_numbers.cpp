#include "collector/symbols/dwarf/lambda_numbers.h"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

constexpr std::string_view kGccLambda = "<lambda(";
// Types can refer to each other in circles.
constexpr size_t kMaxArgumentSteps = 256;

bool is_class(Dwarf_Die entry) {
  const int tag = dwarf_tag(&entry);
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

bool is_call_operator(Dwarf_Die entry) {
  return dwarf_tag(&entry) == DW_TAG_subprogram && name_attribute(entry).starts_with("operator()");
}

// Where each "<lambda(...)>" that is a whole template argument starts and ends. Others are scopes.
std::vector<std::pair<size_t, size_t>> lambda_arguments_in(std::string_view name) {
  std::vector<std::pair<size_t, size_t>> places;
  for (size_t start = 0, end = 0; (start = name.find(kGccLambda, end)) != std::string_view::npos;) {
    end = start + kGccLambda.size();
    for (int depth = 1; depth > 0 && end < name.size(); ++end)
      depth += (name[end] == '(') - (name[end] == ')');
    end = name.find('>', end);
    if (end == std::string_view::npos) return {};
    if (!name.substr(++end).starts_with("::")) places.emplace_back(start, end);
  }
  return places;
}

}  // namespace

// An unnamed type with a call operator is a lambda, in all but contrived code.
bool LambdaNumbers::is_lambda(Dwarf_Die type) {
  if (!is_class(type)) return false;
  const std::string_view name = name_attribute(type);
  if (!name.empty()) return name.starts_with(kGccLambda);
  return std::ranges::any_of(tree_->children_of(type), [](Dwarf_Die member) {
    return is_call_operator(member) || name_attribute(member).ends_with("<lambda>");
  });
}

size_t LambdaNumbers::of_type(Dwarf_Die type, Dwarf_Die scope) {
  if (!is_lambda(type)) return 0;
  const auto [found, added] = types_.try_emplace(scope.addr);
  if (added) {
    // Each file is counted apart, since units include different headers.
    std::map<uint64_t, std::vector<std::tuple<uint64_t, uint64_t, const void*>>> by_file;
    walk_entries(scope, [&](Dwarf_Die entry, size_t /*depth*/) {
      if (is_lambda(entry)) {
        by_file[dwarf_tag(&scope) == DW_TAG_subprogram ? 0 : number_attribute(entry, DW_AT_decl_file)]
            .emplace_back(number_attribute(entry, DW_AT_decl_line),
                          number_attribute(entry, DW_AT_decl_column), entry.addr);
      }
      return dwarf_tag(&entry) == DW_TAG_lexical_block;
    });
    for (auto& [file, lambdas] : by_file) {
      std::ranges::sort(lambdas);
      for (size_t i = 0; i < lambdas.size(); ++i) found->second[std::get<2>(lambdas[i])] = i + 1;
    }
  }
  return found->second[type.addr];
}

size_t LambdaNumbers::of_bare_operator(Dwarf_Die function, Dwarf_Die unit_root) {
  if (!is_call_operator(function)) return 0;
  const auto [found, added] = operators_.try_emplace(unit_root.addr);
  if (added) {
    size_t count = 0;
    for (Dwarf_Die entry : tree_->children_of(unit_root)) {
      if (is_call_operator(entry) && dwarf_hasattr(&entry, DW_AT_linkage_name) == 0)
        found->second[entry.addr] = ++count;
    }
  }
  return found->second[function.addr];
}

// NOLINTNEXTLINE(misc-no-recursion)
void LambdaNumbers::find_in_arguments(Dwarf_Die entry, std::vector<Dwarf_Die>& lambdas, size_t& steps_left) {
  for (Dwarf_Die child : tree_->children_of(entry)) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_template_type_parameter && tag != DW_TAG_GNU_template_parameter_pack) continue;
    // Through references, pointers and qualifiers.
    std::optional type = child;
    for (; steps_left > 0 && type && tag == DW_TAG_template_type_parameter && !is_class(*type); --steps_left)
      type = tree_->follow(*type, DW_AT_type);
    if (steps_left == 0) return;
    --steps_left;
    if (type && is_lambda(*type)) {
      lambdas.push_back(*type);
    } else if (type) {
      find_in_arguments(*type, lambdas, steps_left);
    }
  }
}

std::string LambdaNumbers::with_arguments_numbered(std::string name, Dwarf_Die entry) {
  const auto places = lambda_arguments_in(name);
  if (places.empty()) return name;
  std::vector<Dwarf_Die> lambdas;
  size_t steps_left = kMaxArgumentSteps;
  find_in_arguments(entry, lambdas, steps_left);
  if (lambdas.size() != places.size()) return name;
  for (size_t i = places.size(); i-- > 0;) {
    const std::vector<Dwarf_Die> scopes = tree_->scopes_of(lambdas[i]);
    const size_t number = scopes.empty() ? 0 : of_type(lambdas[i], scopes.back());
    if (number == 0) continue;
    const auto [start, end] = places[i];
    // The space kept two closing brackets apart.
    const size_t space = name.compare(end, 2, " >") == 0 ? 1 : 0;
    name.replace(start, end + space - start,
                 fmt::format("{{{}#{}}}", name.substr(start + 1, end - start - 2), number));
  }
  return name;
}

}  // namespace prof::symbols
