#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/views/assembly/binary.h"

namespace prof::views {

// Finds the instructions on which the samples of some functions lie.
class SampledCode {
 public:
  struct Part {
    Binary* binary = nullptr;
    const Binary::Code* code = nullptr;
    bool is_host = false;                    // of another function, into which this one is inlined
    std::map<size_t, analysis::Cost> costs;  // by the index of an instruction
    analysis::Cost sum;
  };
  struct Parts {
    std::vector<Part> parts;           // heaviest first
    std::set<std::string_view> names;  // that the function has in the profile
    std::set<std::string> problems;
  };

  SampledCode(const Profile& profile, std::span<const Sample> samples,
              const analysis::FunctionIndex& functions, std::span<const analysis::Key> keys,
              const std::vector<std::string>& folders);

  // In the order of the keys.
  const std::vector<Parts>& functions() const { return functions_; }

  using Place = std::pair<const Binary::Code*, size_t>;  // an instruction
  // The names of the functions that samples show to be called there, heaviest first.
  std::vector<std::pair<std::string_view, int64_t>> callees_at(Place place) const;

 private:
  void find_callees(std::span<const Sample> samples, const Interner<Place>& places,
                    std::span<const analysis::Key> place_of);

  Binary& binary_of(ModuleId module);
  Place add(Parts& function, const Location& location, size_t depth);

  const Profile& profile_;
  symbols::SymbolOptions options_;
  std::map<ModuleId, std::variant<std::string, Binary>> binaries_;  // or why there is none
  std::vector<Parts> functions_;
  std::map<Place, std::map<std::string_view, int64_t>> callees_;
};

}  // namespace prof::views
