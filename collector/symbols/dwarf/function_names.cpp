#include "collector/symbols/dwarf/function_names.h"

#include <dwarf.h>

#include <algorithm>

#include "collector/symbols/demangle.h"
#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

// Real chains have three links: instance, abstract instance, declaration. Damaged ones can be circles.
constexpr size_t kMaxOriginLinks = 8;
// Of lambdas within lambdas, and of namespaces and classes.
constexpr int kMaxFunctionNesting = 16;
constexpr size_t kMaxScopeNesting = 64;

const char* mangled_name_of(Dwarf_Die entry) {
  const char* name = string_attribute(entry, DW_AT_linkage_name);
  if (name == nullptr) name = string_attribute(entry, DW_AT_MIPS_linkage_name);
  // In C it is an assembler name, such as __GI___libc_read.
  return name != nullptr && is_mangled(name) ? name : nullptr;
}

// C, if the entry's unit cannot be read.
uint64_t dwarf_language_of(Dwarf_Die entry) {
  Dwarf_Die root;
  if (dwarf_diecu(&entry, &root, nullptr, nullptr) == nullptr) return DW_LANG_C;
  return number_attribute(root, DW_AT_language);
}

bool has_scopes(uint64_t language) {
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11 && language != DW_LANG_Go;
}

// What a scope adds to the names within it.
std::string scope_qualifier(Dwarf_Die scope) {
  const char* name = string_attribute(scope, DW_AT_name);
  switch (dwarf_tag(&scope)) {
    case DW_TAG_namespace:
    case DW_TAG_module:
      return std::string(name != nullptr ? name : "(anonymous namespace)") + "::";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return std::string(name != nullptr ? name : "{unnamed type}") + "::";
    default:
      return {};
  }
}

// An unnamed type with a call operator is a lambda, in all but contrived code.
std::string with_lambda_named(std::string name) {
  constexpr std::string_view kUnnamed = "{unnamed type}";
  const size_t at = name.rfind("{unnamed type}::operator()");
  return at == std::string::npos ? name : name.replace(at, kUnnamed.size(), "{lambda}");
}

}  // namespace

std::optional<Dwarf_Die> FunctionNames::origin_of(Dwarf_Die entry) {
  Dwarf_Attribute link;
  if (dwarf_attr(&entry, DW_AT_abstract_origin, &link) == nullptr &&
      dwarf_attr(&entry, DW_AT_specification, &link) == nullptr) {
    return std::nullopt;
  }
  if (dwarf_whatform(&link) == DW_FORM_ref_addr) file_->need_all_units();
  Dwarf_Die origin;
  if (dwarf_formref_die(&link, &origin) == nullptr) return std::nullopt;
  return origin;
}

const std::vector<Dwarf_Die>& FunctionNames::children_of(Dwarf_Die scope) {
  const auto [found, added] = children_.try_emplace(scope.addr);
  std::vector<Dwarf_Die>& children = found->second;
  if (added) {
    walk_entries(scope, [&](Dwarf_Die child, size_t /*depth*/) {
      children.push_back(child);
      return false;
    });
  }
  return children;
}

// Entries do not point to their parents, but each follows its own in the file: descend from the root.
std::string FunctionNames::qualifier_of(Dwarf_Die declaration, int nesting) {  // NOLINT(misc-no-recursion)
  Dwarf_Die scope;
  if (!has_scopes(dwarf_language_of(declaration)) ||
      dwarf_diecu(&declaration, &scope, nullptr, nullptr) == nullptr) {
    return {};
  }
  std::string qualifier;
  std::optional<Dwarf_Die> enclosing_function;
  for (size_t depth = 0; depth < kMaxScopeNesting; ++depth) {
    const std::vector<Dwarf_Die>& children = children_of(scope);
    const auto after = std::partition_point(children.begin(), children.end(), [&](const Dwarf_Die& child) {
      return child.addr <= declaration.addr;
    });
    if (after == children.begin() || after[-1].addr == declaration.addr) break;
    scope = after[-1];
    qualifier += scope_qualifier(scope);
    if (dwarf_tag(&scope) == DW_TAG_subprogram) {
      enclosing_function = scope;
      qualifier.clear();
    }
  }
  if (!enclosing_function || nesting >= kMaxFunctionNesting) return qualifier;
  return name_within(*enclosing_function, nesting + 1).name + "::" + qualifier;
}

const Function& FunctionNames::name_within(Dwarf_Die entry, int nesting) {  // NOLINT(misc-no-recursion)
  // All inlined calls of a function share what their origin says.
  if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) entry = origin_of(entry).value_or(entry);
  const auto [found, added] = names_.try_emplace(entry.addr);
  Function& function = found->second;
  if (!added) return function;

  std::vector<Dwarf_Die> chain;
  for (std::optional link = entry; link && chain.size() < kMaxOriginLinks; link = origin_of(*link)) {
    chain.push_back(*link);
  }
  const char* mangled = nullptr;
  const char* plain = nullptr;
  for (const Dwarf_Die& link : chain) {
    if (mangled == nullptr) mangled = mangled_name_of(link);
    if (plain == nullptr) plain = string_attribute(link, DW_AT_name);
  }
  if (mangled != nullptr) function = demangle(without_clone_suffix(mangled));
  // gcc gives no linkage name to a function that other units cannot call, and libiberty cannot read them all.
  if (plain != nullptr && (mangled == nullptr || is_mangled(function.name))) {
    const Language language = dwarf_language_of(entry) == DW_LANG_Go ? Language::go : Language::c_family;
    function.name =
        with_lambda_named(qualifier_of(chain.back(), nesting).append(without_clone_suffix(plain, language)));
  }
  for (const Dwarf_Die& link : chain) {
    if (function.file.empty()) function.file = sources_->path_in(link, DW_AT_decl_file);
    if (function.line == 0) function.line = static_cast<uint32_t>(number_attribute(link, DW_AT_decl_line));
  }
  return function;
}

}  // namespace prof::symbols
