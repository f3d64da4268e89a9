#include "collector/symbols/dwarf/entry_tree.h"

#include <dwarf.h>

#include <algorithm>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

// Real chains have three links: instance, abstract instance, declaration. Damaged ones can be circles.
constexpr size_t kMaxOriginLinks = 8;
constexpr size_t kMaxScopeNesting = 64;

}  // namespace

std::optional<Dwarf_Die> EntryTree::follow(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute link;
  if (dwarf_attr(&entry, attribute, &link) == nullptr) return std::nullopt;
  if (dwarf_whatform(&link) == DW_FORM_ref_addr) file_->need_all_units();
  Dwarf_Die target;
  if (dwarf_formref_die(&link, &target) == nullptr) return std::nullopt;
  return target;
}

std::optional<Dwarf_Die> EntryTree::origin_of(Dwarf_Die entry) {
  const auto origin = follow(entry, DW_AT_abstract_origin);
  return origin ? origin : follow(entry, DW_AT_specification);
}

std::vector<Dwarf_Die> EntryTree::chain_of(Dwarf_Die entry) {
  std::vector<Dwarf_Die> chain;
  for (std::optional link = entry; link && chain.size() < kMaxOriginLinks; link = origin_of(*link)) {
    chain.push_back(*link);
  }
  return chain;
}

const std::vector<Dwarf_Die>& EntryTree::children_of(Dwarf_Die scope) {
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
std::vector<Dwarf_Die> EntryTree::scopes_of(Dwarf_Die entry) {
  Dwarf_Die scope;
  if (dwarf_diecu(&entry, &scope, nullptr, nullptr) == nullptr) return {};
  std::vector<Dwarf_Die> scopes{scope};
  for (size_t depth = 0; depth < kMaxScopeNesting; ++depth) {
    const std::vector<Dwarf_Die>& children = children_of(scope);
    const auto after = std::partition_point(children.begin(), children.end(),
                                            [&](const Dwarf_Die& child) { return child.addr <= entry.addr; });
    if (after == children.begin() || after[-1].addr == entry.addr) break;
    scope = after[-1];
    if (dwarf_tag(&scope) != DW_TAG_lexical_block) scopes.push_back(scope);
  }
  return scopes;
}

}  // namespace prof::symbols
