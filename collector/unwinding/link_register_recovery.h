#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// What a function runs, with those that it ends in by tail calls. All addresses are run-time ones.
struct ControlFlow {
  struct Call {
    uint64_t return_address;
    uint64_t target;
  };

  std::vector<Call> calls;                          // the direct ones
  std::vector<std::pair<uint64_t, uint64_t>> runs;  // of instructions: start and end
  bool through_got = false;

  bool holds(uint64_t address) const;
};

// A thread that waits often has the same functions examined often.
class ControlFlowCache {
 public:
  std::shared_ptr<const ControlFlow> from(const Stepper& stepper, uint64_t entry);

 private:
  struct Entry {
    std::shared_ptr<const ControlFlow> flow;
    uint64_t uses = 0;
  };

  std::map<std::pair<uint64_t, uint64_t>, Entry> entries_;  // by space version and entry point
};

struct RecoveredLink {
  uint64_t return_address = 0;
  // Where the caller starts, if several of its calls fit. The return address is then any one of theirs.
  std::optional<uint64_t> only_function;
};

// Finds the link register of a leaf that keeps its return address there, when the register is unknown, as in
// a waiting thread. Nothing unless the code and the stack leave no doubt which function is the caller.
std::optional<RecoveredLink> recover_link_register(Stepper& stepper, ControlFlowCache& cache,
                                                   const FrameState& state, const FrameSite& site);

}  // namespace prof::unwinding
