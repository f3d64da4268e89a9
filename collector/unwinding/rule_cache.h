#pragma once

#include <cstdint>
#include <vector>

#include "collector/unwinding/unwind_module.h"

namespace prof::unwinding {

// The rules that one thread has used lately, so that it seldom takes a module's lock.
class RuleCache {
 public:
  // UnwindModule::rule_at. Valid until the next call.
  const FrameRule& rule_at(UnwindModule& module, ElfAddress pc, bool interrupted) {
    const uint64_t key = 2 * pc.value + (interrupted ? 1 : 0);
    Entry& entry = entries_[((key + module.serial()) * 0x9e3779b97f4a7c15) >> (64 - kIndexBits)];
    if (entry.key != key || entry.module != module.serial()) [[unlikely]]
      entry = {key, module.serial(), module.rule_at(pc, interrupted)};
    return entry.rule;
  }

 private:
  static constexpr unsigned kIndexBits = 12;

  struct Entry {
    uint64_t key = 0;
    uint64_t module = 0;
    FrameRule rule;
  };

  std::vector<Entry> entries_ = std::vector<Entry>(size_t{1} << kIndexBits);
};

}  // namespace prof::unwinding
