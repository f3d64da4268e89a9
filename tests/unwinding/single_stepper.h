#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "tests/unwinding/tracee.h"

namespace prof::test {

// Each counts instructions by their place, such as "libc.so.6+0x2724a".
using Places = std::map<std::string, size_t>;

struct StepTally {
  Places wrong;      // a frame that is not a true one, or a cut stack called complete
  Places truncated;  // true as far as it goes
  Places with_gap;   // true on both sides of it

  size_t truncated_steps() const;
};

struct StepResult {
  size_t steps = 0;
  size_t handlers = 0;
  size_t system_calls = 0;
  size_t truncated_system_calls =
      0;  // with only the stack pointer and program counter, as where threads wait
  size_t frames = 0;
  size_t frames_walked = 0;               // the others came from the memo
  std::map<std::string, size_t> modules;  // steps in each file, by name
  StepTally running;                      // with all registers, and the memo
  StepTally waiting;                      // with only the stack pointer and program counter
};

std::ostream& operator<<(std::ostream& stream, const StepResult& result);

struct StepOptions {
  size_t limit = SIZE_MAX;
  bool coroutines = false;        // each stack has its own chain of calls
  bool until_new_thread = false;  // and a few instructions more
  std::vector<uint64_t> callers;  // of the first instruction, outermost first
  // Called at each instruction with its true stack, innermost first.
  std::function<void(const unwinding::Snapshot&, const std::vector<uint64_t>&)> observe;
};

// Unwinds at every instruction. The truth is kept apart, by noting each call, signal and return.
StepResult single_step(Tracee& tracee, const StepOptions& options = {});

}  // namespace prof::test
