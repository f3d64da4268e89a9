// Where calls go, for the searches that judge a word on the stack by the call before it.
#pragma once

#include <cstdint>
#include <optional>

#include "collector/unwinding/frame_size.h"
#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// All addresses are run-time ones. Calls between modules are followed through the process's own GOT.
class CallTargets {
 public:
  explicit CallTargets(const Stepper& stepper) : stepper_(stepper) {}

  // Where the call before a return address went.
  std::optional<uint64_t> call_target(const FrameSite& site, uint64_t return_address) const;
  // What the GOT entry at an ELF address of the mapping's module holds.
  std::optional<uint64_t> slot_target(const CodeMapping& mapping, uint64_t slot) const;

  TailCall reaches(std::optional<uint64_t> target, uint64_t function) const;

  // `callee` is where the function of the frame `below` starts. Where that is unknown it may be the cold part
  // of the target, but only in the target's own module.
  bool cannot_lead_to(std::optional<uint64_t> target, std::optional<uint64_t> callee,
                      const FrameSite& below) const;

  // Where the function that holds a return address starts, if that is known and is where calls go.
  static std::optional<uint64_t> start_of_function(const FrameSite& site, uint64_t return_address);

 private:
  const Stepper& stepper_;
};

}  // namespace prof::unwinding
