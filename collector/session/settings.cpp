#include "collector/session/settings.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "collector/base/error.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof {
namespace {

// Leaves room for the rest within the 255 bytes of a file name.
constexpr size_t kMaxProgramNameBytes = 200;

bool parse_switch(std::string_view text) {
  if (text != "0" && text != "1") throw Error(fmt::format("'{}' is neither 0 nor 1", text));
  return text == "1";
}

bool parse_wants_task_clock(std::string_view text) {
  if (text != "auto" && text != "timer") throw Error(fmt::format("'{}' is neither auto nor timer", text));
  return text == "auto";
}

template <class Value, class Parse>
void read_setting(const char* variable, Value& value, Parse parse) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return;
  try {
    value = parse(text);
  } catch (const Error& error) {
    print_notice(fmt::format("ignoring {}: {}", variable, error.what()));
  }
}

}  // namespace

std::string default_output_name(std::string_view program, pid_t pid) {
  const std::string_view name = base_name(program).substr(0, kMaxProgramNameBytes);
  return fmt::format("{}.{}.prof", name.empty() ? "program" : name, pid);
}

uint32_t parse_frequency(std::string_view text) {
  uint32_t hz = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), hz);
  if (error != std::errc() || end != text.data() + text.size() || hz == 0 || hz > kMaxFrequencyHz) {
    throw Error(fmt::format("'{}' is not a frequency from 1 to {}", text, kMaxFrequencyHz));
  }
  return hz;
}

std::chrono::nanoseconds parse_positive_duration(std::string_view text) {
  const std::chrono::nanoseconds duration = parse_duration(text);
  if (duration.count() <= 0) throw Error(fmt::format("'{}' is not a time greater than zero", text));
  return duration;
}

RecordSettings settings_from_environment() {
  RecordSettings settings;
  read_setting("PROF_OUTPUT", settings.output, [](const char* text) { return text; });
  read_setting("PROF_FREQUENCY", settings.frequency_hz, parse_frequency);
  read_setting("PROF_CLOCK", settings.task_clock, parse_wants_task_clock);
  read_setting("PROF_WALL", settings.wall, parse_switch);
  read_setting("PROF_RESTORE_PRELOAD", settings.restore_preload, parse_switch);
  read_setting("PROF_DELAY", settings.delay, parse_duration);
  read_setting("PROF_DURATION", settings.duration, parse_positive_duration);
  bool debug = false;  // the library's own; only checked here
  read_setting("PROF_DEBUG", debug, parse_switch);
  return settings;
}

}  // namespace prof
