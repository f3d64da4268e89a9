#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/symbols/names.h"

namespace prof {

// A prime, so that sampling is in step with few loops.
inline constexpr uint32_t kDefaultFrequencyHz = 997;
// Here the signals alone take about a tenth of a thread's time.
inline constexpr uint32_t kMaxFrequencyHz = 10'000;

struct RecordSettings {
  std::string output;  // empty for default_output_name
  uint32_t frequency_hz = kDefaultFrequencyHz;
  bool task_clock = true;
  bool wall = false;
  bool restore_preload = false;
  bool check_unwinding = false;
  std::chrono::nanoseconds delay{};
  std::optional<std::chrono::nanoseconds> duration;
  SymbolOptions symbols;
};

// "app.1234.prof"
std::string default_output_name(std::string_view program, pid_t pid);

// These throw Error.
uint32_t parse_frequency(std::string_view text);
std::chrono::nanoseconds parse_positive_duration(std::string_view text);

// From the PROF_* variables, under LD_PRELOAD alone. One that is bad or unknown gets a line on stderr.
RecordSettings settings_from_environment();

// `prof record` takes its settings from options. Gives a line to each PROF_* variable that it ignores.
void warn_of_variables_under_record();

// The settings in a descendant's environment, given as in /proc/PID/environ, that differ from our own. They
// came too late to have an effect.
std::vector<std::string> variables_set_later(std::string_view environment);

}  // namespace prof
