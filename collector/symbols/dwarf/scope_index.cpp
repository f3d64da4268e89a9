#include "collector/symbols/dwarf/scope_index.h"

#include <dwarf.h>

#include <map>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

uint64_t end_if_discarded(Dwarf_Die function) {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  const bool discarded = dwarf_lowpc(&function, &start) == 0 && is_discarded_address(start);
  return discarded && dwarf_highpc(&function, &end) == 0 ? end : 0;
}

}  // namespace

void ScopeIndex::index_functions(Search search) {
  searched_ = search;
  functions_ = {};
  walk_entries(root_, [&](Dwarf_Die entry, size_t /*depth*/) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      visit_code_ranges(entry, [&](uint64_t start, uint64_t end) { functions_.add(start, end, entry); });
      discarded_end_ = std::max(discarded_end_, end_if_discarded(entry));
    }
    return search == Search::everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module;
  });
  functions_.seal();
}

const elf::RangeIndex<ScopeIndex::InlinedCall>& ScopeIndex::calls_in(Dwarf_Die function) {
  const auto [found, added] = calls_.try_emplace(function.addr);
  elf::RangeIndex<InlinedCall>& calls = found->second;
  if (!added) return calls;
  walk_entries(function, [&](Dwarf_Die entry, size_t depth) {
    const int tag = dwarf_tag(&entry);
    if (tag != DW_TAG_inlined_subroutine) {
      return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
    }
    visit_code_ranges(entry, [&](uint64_t start, uint64_t end) { calls.add(start, end, {entry, depth}); });
    return true;
  });
  calls.seal();
  return calls;
}

std::vector<Dwarf_Die> ScopeIndex::find(uint64_t address) {
  if (searched_ == Search::none) index_functions(Search::namespaces);
  // Lambdas and nested functions can lie within other functions, and methods within their types.
  if (searched_ == Search::namespaces && functions_.find(address) == nullptr) {
    index_functions(Search::everywhere);
  }
  const auto* function = functions_.find(address);
  if (function == nullptr) return {};

  std::map<size_t, Dwarf_Die> by_depth;
  calls_in(function->value).visit_covering(address, [&](const auto& range) {
    by_depth.try_emplace(range.value.depth, range.value.entry);
    return true;
  });
  std::vector<Dwarf_Die> scopes{function->value};
  for (const auto& [depth, entry] : by_depth) scopes.push_back(entry);
  return scopes;
}

std::optional<Dwarf_Die> ScopeIndex::find_call(uint64_t return_address) {
  const std::vector<Dwarf_Die> scopes = find(return_address - 1);
  if (!scopes.empty() && searched_for_sites_.insert(scopes.front().addr).second) {
    walk_entries(scopes.front(), [&](Dwarf_Die entry, size_t /*depth*/) {
      const int tag = dwarf_tag(&entry);
      if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) return tag != DW_TAG_subprogram;
      Dwarf_Attribute attribute;
      Dwarf_Addr address = 0;
      const unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
      if (dwarf_formaddr(dwarf_attr(&entry, name, &attribute), &address) == 0) sites_.emplace(address, entry);
      return false;
    });
  }
  const auto site = sites_.find(return_address);
  return site != sites_.end() ? std::optional(site->second) : std::nullopt;
}

}  // namespace prof::symbols
