#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// Which calls of a function can lead to an address in a leaf. A thread that waits often asks it often.
class LeafCallCache {
 public:
  // Their return addresses, valid until the next call. All addresses are run-time ones.
  const std::vector<uint64_t>& calls_to(const Stepper& stepper, uint64_t function, uint64_t leaf);

 private:
  struct Entry {
    std::vector<uint64_t> calls;
    uint64_t uses = 0;
  };

  std::map<std::tuple<uint64_t, uint64_t, uint64_t>, Entry> entries_;  // by space version, function and leaf
};

struct RecoveredLink {
  uint64_t return_address = 0;
  // Where the caller starts, if several of its calls fit. The return address is then any one of theirs.
  std::optional<uint64_t> only_function;
};

// Finds the link register of a leaf that keeps its return address there, when the register is unknown, as in
// a waiting thread. Nothing unless the code and the stack leave no doubt which function is the caller.
std::optional<RecoveredLink> recover_link_register(Stepper& stepper, LeafCallCache& cache,
                                                   const FrameState& state, const FrameSite& site);

}  // namespace prof::unwinding
