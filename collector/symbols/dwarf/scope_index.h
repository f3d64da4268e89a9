#pragma once

#include <elfutils/libdw.h>

#include <unordered_map>
#include <vector>

#include "collector/elf/range_index.h"

namespace prof::symbols {

// Finds the function and the inlined calls at an address in one unit. dwarf_getscopes would walk the unit
// for each address, and misses what clang puts in namespaces.
class ScopeIndex {
 public:
  explicit ScopeIndex(Dwarf_Die root) : root_(root) {}

  // The function's entry, then those of the calls inlined into it, outermost first. Empty if there is none.
  std::vector<Dwarf_Die> find(uint64_t address);

  // Whether the address is so low that a function that the linker dropped, and placed at 0, reaches it.
  // Call it after find.
  bool is_within_discarded_code(uint64_t address) const { return address < discarded_end_; }

 private:
  enum class Search { none, namespaces, everywhere };
  struct InlinedCall {
    Dwarf_Die entry;
    size_t depth = 0;
  };

  void index_functions(Search search);
  const elf::RangeIndex<InlinedCall>& calls_in(Dwarf_Die function);

  Dwarf_Die root_;
  Search searched_ = Search::none;
  uint64_t discarded_end_ = 0;
  elf::RangeIndex<Dwarf_Die> functions_;
  std::unordered_map<const void*, elf::RangeIndex<InlinedCall>> calls_;  // by the function's entry
};

}  // namespace prof::symbols
