// Finds the bracketed lists in a name of C++, Rust, Go or .NET. Any bytes will do, at a linear cost.
#pragma once

#include <string_view>
#include <vector>

namespace prof::analysis {

// Template arguments or parameters. All views are into the name.
struct NameList {
  std::string_view before;  // since the previous list, with the opening bracket
  std::string_view text;    // between the brackets
  std::vector<std::string_view> items;

  bool is_of_parameters() const { return before.ends_with('('); }
};

struct NameParts {
  std::vector<NameList> lists;  // the outermost ones that are not empty
  std::string_view rest;        // from the last closing bracket on
};

// A bracket opens a list only directly after a name. So there is none in "operator<", "<module>", "(*T).Run",
// "(anonymous namespace)" or Rust's "<T as Trait>".
NameParts split_name(std::string_view name);

}  // namespace prof::analysis
