#pragma once

#include <algorithm>
#include <vector>

#include "collector/unwinding/unwind_module.h"

namespace prof::interpreters {

// Some functions of one module, with the cold parts that the compiler has split off. A stripped file has no
// names for those.
class NativeFunctions {
 public:
  bool empty() const { return parts_.empty(); }
  bool holds(uint64_t address) const {
    return std::ranges::any_of(parts_, [address](elf::ElfRange part) { return part.holds(address); });
  }

  // Adds the function that holds the address.
  void add(unwinding::UnwindModule& module, ElfAddress address) {
    const std::optional<elf::ElfRange> function =
        holds(address.value) ? std::nullopt : module.function_at(address);
    if (!function) return;
    parts_.push_back(*function);
    // Unlike the target of a tail call, a cold part begins with a frame in place.
    for (const uint64_t target : module.exits_of(*function).destinations) {
      if (holds(target) || module.cfi_rule_at({target}).is_entry_state()) continue;
      if (const std::optional<elf::ElfRange> part = module.function_at({target})) parts_.push_back(*part);
    }
  }

 private:
  std::vector<elf::ElfRange> parts_;
};

}  // namespace prof::interpreters
