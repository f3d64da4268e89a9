#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "collector/symbols/names.h"

namespace prof::recording {

struct RecordSettings {
  uint32_t frequency_hz = 997;  // a prime, so that sampling is in step with few loops
  bool task_clock = true;
  bool wall = false;
  bool check_unwinding = false;
  bool jit = false;            // the runtimes were told to write perf maps
  bool may_be_killed = false;  // the collector may die with a container, so it writes sooner
  std::chrono::nanoseconds delay{};
  std::optional<std::chrono::nanoseconds> duration;
  symbols::SymbolOptions symbols;
};

}  // namespace prof::recording
