#pragma once

#include <span>
#include <string>
#include <vector>

#include "collector/analysis/interpreter_fold.h"
#include "collector/analysis/runtimes.h"
#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::analysis {

// Gathers the CPU time in code that is shown, and has no name.
class UnnamedCode {
 public:
  UnnamedCode(const Profile& profile, const InterpreterFold& fold);

  void add(std::span<const Sample> samples);
  // A line for each large part of it, with what would name it.
  std::vector<std::string> hints() const;

  // The generated code of one process.
  struct Jit {
    int64_t ns = 0;
    const Runtime* runtime = nullptr;
    bool has_map = false;
    bool is_sampled = false;
  };

 private:
  // What the frames of a stack tell.
  struct Facts {
    ModuleId unnamed_jit = kNone;      // generated code mostly calls into its runtime, so any frame counts
    ModuleId unnamed_file = kNone;     // of the leaf
    const Runtime* runtime = nullptr;  // the nearest on the way to that code, whatever the program is called
    bool operator==(const Facts&) const = default;
    friend size_t hash_value(const Facts& facts) {
      return uint64_t{facts.unnamed_jit} << 32U | facts.unnamed_file;
    }
  };

  const Profile& profile_;
  Interner<Facts> facts_;
  std::vector<uint32_t> facts_of_stacks_;
  std::vector<Jit> jits_;        // by process
  std::vector<int64_t> cpu_ns_;  // by facts
};

// Why the function's code has no lines, and what would give them.
std::string why_no_lines(const Profile& profile, const Function& function);

}  // namespace prof::analysis
