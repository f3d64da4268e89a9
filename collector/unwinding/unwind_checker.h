#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/snapshot.h"

namespace prof {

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
  explicit UnwindChecker(std::function<std::string(uint32_t)> name_of_tag);
  ~UnwindChecker();

  void check(const AddressSpace& space, const Snapshot& snapshot, const CallStack& ours);
  const UnwindCheckReport& report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace prof
