// Walks over debug information entries.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace prof::symbols {

// Calls visit(entry, depth) on the descendants of `root` in file order; it returns whether to enter the
// entry's children. Children of `root` have depth 0.
template <class Visit>
void walk_entries(Dwarf_Die root, Visit visit) {
  // Far beyond any compiler's nesting.
  constexpr size_t kMaxDepth = 512;
  std::vector<Dwarf_Die> path;
  const void* latest = root.addr;
  Dwarf_Die next;
  if (dwarf_child(&root, &next) == 0) path.push_back(next);
  // Damaged sibling links can lead back to entries already seen.
  while (!path.empty() && path.back().addr > latest) {
    latest = path.back().addr;
    if (visit(path.back(), path.size() - 1) && path.size() < kMaxDepth &&
        dwarf_child(&path.back(), &next) == 0) {
      path.push_back(next);
      continue;
    }
    // dwarf_siblingof would read the whole subtree again for each level that ends here. But it leaves the
    // place of the null entry that ends the innermost, and each further level ends with one more.
    next.addr = nullptr;
    const int status = dwarf_siblingof(&path.back(), &next);
    if (status < 0 || next.addr == nullptr) return;
    while (*static_cast<char*>(next.addr) == 0) {
      path.pop_back();
      if (path.empty() ||
          dwarf_die_addr_die(dwarf_cu_getdwarf(root.cu), static_cast<char*>(next.addr) + 1, &next) ==
              nullptr ||
          next.cu != root.cu) {
        return;
      }
    }
    path.back() = next;
  }
}

// Linkers leave the debug information of code that they drop, with an address of 0 or 1.
constexpr bool is_discarded_address(uint64_t start) { return start <= 1; }

// Calls visit(start, end) on each range of addresses that the entry covers.
template <class Visit>
void visit_code_ranges(Dwarf_Die entry, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t offset = 0; (offset = dwarf_ranges(&entry, offset, &base, &start, &end)) > 0;) {
    if (!is_discarded_address(start) && start < end) visit(start, end);
  }
}

// Null if the entry itself has no such attribute.
inline const char* string_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(&entry, name, &attribute));
}

// The same, but empty.
inline std::string_view name_attribute(Dwarf_Die entry, unsigned name = DW_AT_name) {
  const char* text = string_attribute(entry, name);
  return text != nullptr ? text : "";
}

// Zero if the entry itself has no such attribute.
inline uint64_t number_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) == 0 ? value : 0;
}

}  // namespace prof::symbols
