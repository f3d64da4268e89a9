#pragma once

#include <map>
#include <vector>

#include "collector/profile/profile.h"
#include "collector/symbols/jit/jit_code.h"

namespace prof::symbols {

// Keeps the locations of one process's generated code in step with its symbols.
class JitLocations {
 public:
  struct Entry {
    LocationId id = kNone;
    uint64_t address = 0;
    int64_t time_ns = 0;                // of its first sample
    const JitSymbol* symbol = nullptr;  // null while it has no name
  };

  struct Changes {
    std::vector<Entry> named;    // to be written, for the first time or again
    std::vector<Entry> retired;  // other code lies there now, so later samples need a new location
  };

  // `code` must be the same in every call.
  Changes add(const JitCode& code, Entry entry);
  // Takes in the symbols that were added to `code` since the last call.
  Changes update(const JitCode& code);
  // Call it when `code` has been pruned, which it may be only right after update().
  Changes follow_pruning(const JitCode& code);
  // The locations so far will not be written again.
  void clear() { current_.clear(); }

 private:
  std::map<uint64_t, Entry> current_;  // by address
  size_t symbols_seen_ = 0;
};

}  // namespace prof::symbols
