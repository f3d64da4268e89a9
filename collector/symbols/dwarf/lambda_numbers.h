#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "collector/symbols/dwarf/entry_tree.h"

namespace prof::symbols {

// Tells apart the lambdas that DWARF gives no mangled name. They are counted in source order within the
// function or other scope that holds them, so a number stays the same when lines move.
class LambdaNumbers {
 public:
  explicit LambdaNumbers(EntryTree& tree) : tree_(&tree) {}

  // From 1, or 0 if the entry is not the type of a lambda.
  size_t of_type(Dwarf_Die type, Dwarf_Die scope);
  // The same for a call operator that lies directly in the unit, as it does where types are left out (-g1).
  size_t of_bare_operator(Dwarf_Die function, Dwarf_Die unit_root);
  // gcc names an instance of a template "run<main()::<lambda(int)> >" for any such lambda of main. This gives
  // "run<main()::{lambda(int)#2}>", if the entry's template parameters lead to each lambda in the name.
  std::string with_arguments_numbered(std::string name, Dwarf_Die entry);

 private:
  bool is_lambda(Dwarf_Die type);
  void find_in_arguments(Dwarf_Die entry, std::vector<Dwarf_Die>& lambdas, size_t& steps_left);

  EntryTree* tree_;
  std::unordered_map<const void*, std::unordered_map<const void*, size_t>> types_;      // by scope, then type
  std::unordered_map<const void*, std::unordered_map<const void*, size_t>> operators_;  // by unit, likewise
};

}  // namespace prof::symbols
