#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <unordered_map>
#include <unordered_set>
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

  // The entry of the call that returns to the address.
  std::optional<Dwarf_Die> find_call(uint64_t return_address);

  Dwarf_Die root() const { return root_; }
  // Those that find has come across so far.
  const elf::RangeIndex<Dwarf_Die>& functions() const { return functions_; }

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
  std::unordered_set<const void*> searched_for_sites_;                   // functions' entries
  std::unordered_map<uint64_t, Dwarf_Die> sites_;                        // by return address
};

}  // namespace prof::symbols
