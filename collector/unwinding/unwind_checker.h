#pragma once

#include <array>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/unwinding/check/reference_walker.h"

namespace prof::unwinding {

struct UnwindDisagreement {
  uint64_t samples = 0;
  bool suspect = false;               // our stack may be the wrong one
  std::vector<std::string> examples;  // the first few, a line each
};

struct UnwindCheckReport {
  uint64_t samples = 0;
  uint64_t agreed = 0;     // all three walkers found the same frames
  uint64_t confirmed = 0;  // at least one of the others found all of our frames
  uint64_t suspect = 0;
  std::map<std::string, UnwindDisagreement> disagreements;  // by explanation

  // For the user: a summary, then each kind with its examples. No newlines.
  std::vector<std::string> lines() const;
};

// Unwinds snapshots again with libdwfl's walker and with libunwind, and compares. It is slow.
class UnwindChecker {
 public:
  // `name_of_tag` gives a file's name, for the examples.
  explicit UnwindChecker(std::function<std::string(uint32_t)> name_of_tag)
      : name_of_tag_(std::move(name_of_tag)) {}

  void check(const AddressSpace& space, const Snapshot& snapshot, const CallStack& ours);
  const UnwindCheckReport& report() const { return report_; }

 private:
  struct Walkers {
    uint64_t space_version;
    std::array<std::unique_ptr<ReferenceWalker>, 2> each;
  };

  const Walkers& walkers_for(const AddressSpace& space);
  void add_example(UnwindDisagreement& kind, const AddressSpace& space, const std::vector<uint64_t>& ours,
                   const std::vector<uint64_t>& theirs) const;

  std::function<std::string(uint32_t)> name_of_tag_;
  std::list<Walkers> recent_;  // the last used first
  UnwindCheckReport report_;
};

}  // namespace prof::unwinding
