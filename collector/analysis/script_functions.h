// The part of FunctionIndex that is for the functions of scripts. Their names say little: each file has a
// `<module>`, and may have many a `<lambda>`, `__init__` or `block in run`.
#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// Within a build, a function is a name at a line of a file. Between builds, it may have moved.
struct ScriptFunctions {
  struct Entry {
    const Function* function;  // a row of the last build that has it
    std::string place;         // such as "job.py:9", with as many folders as tell the file from the others
    bool has_namesake;
  };

  explicit ScriptFunctions(const std::vector<const Profile*>& builds);

  std::vector<std::vector<uint32_t>> ids;  // by build and function: an entry, or kNone if not a script's
  std::vector<Entry> entries;
};

}  // namespace prof::analysis
