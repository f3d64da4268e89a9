#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/analysis/call_tree.h"

namespace prof::analysis {

// The name to show, not yet made safe.
std::string_view shown_name(const Function& function, bool signatures);

// The one rule for when two frames are one function: they have one name, and nothing shows them to be two.
//   - Modules with different file names show it. Generated code counts as one module in all processes.
//   - Different source files show it, as for two static functions, and in generated code different lines.
//     Overloads are one function wherever they are, unless `signatures` is set.
//   - The instances of a template have different names, unless they are to be merged.
//   - A script's function is its file and first line too. See ScriptFunctions.
// It refers to the profiles, of which it reads only the modules and functions.
class FunctionIndex {
 public:
  struct Entry {
    std::string_view name;     // to show
    std::string_view module;   // empty for a synthetic frame
    std::string qualifier;     // such as "a/util.c", where another function of its module has its name
    bool in_other_modules;     // whether one of another module has
    const Function* function;  // one of the rows that have the key
    std::string place;         // of a script's function, such as "job.py:9"
    std::string_view whole_name;

    std::string origin() const;  // the place, or else the module and the qualifier
    std::string label() const;   // where there is no room for that: the name, and a script's qualifier
  };

  enum class Templates : uint8_t { apart, merged };

  FunctionIndex(const Profile& profile, bool signatures, Templates templates = Templates::apart);
  // For people to read: with short names and a template's instances apart, unless the selection asks
  // otherwise.
  FunctionIndex(const Profile& profile, bool signatures, const Selection& selection);
  // For several builds of a program. A module, a file or a line then counts only where it tells two functions
  // of one build apart. Unnamed code goes by its start in a module that every build ran, and else is one
  // function.
  FunctionIndex(const std::vector<const Profile*>& builds, bool signatures);

  // Gives every entry its short name: see short_names().
  void shorten_names();

  Key key(FunctionId function, size_t build = 0) const { return keys_[build][function]; }
  CallTree::KeyOf key_of() const {
    return [this](const Frame& frame) { return key(frame.source.function); };
  }
  const Entry& operator[](Key key) const { return entries_[key]; }
  size_t size() const { return entries_.size(); }

 private:
  void add_entries(const std::vector<const Profile*>& builds, bool signatures);

  std::vector<std::vector<Key>> keys_;
  std::vector<Entry> entries_;
  std::set<std::string> own_names_;  // those that are not the profile's
};

}  // namespace prof::analysis
