// A recording's settings as the user gives them: by options, or by PROF_* variables.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "collector/launch/remote.h"
#include "collector/recording/session.h"

namespace prof::launch {

struct LaunchSettings : recording::RecordSettings {
  std::string output;       // as the user gave it, until choose_output()
  std::string export_path;  // from then on, the output if that was the name of an export
  bool restore_preload = false;
  std::optional<std::chrono::nanoseconds> timeout;
  bool quiet = false;  // no summary
  RemoteSettings remote;
};

struct SettingVariable {
  std::string_view name;
  std::string_view option;  // of `prof record`; empty if the variable works there too
  std::string_view help;
  void (*read)(LaunchSettings&, const char*);
};

std::span<const SettingVariable> setting_variables();

// Leaves in `output` the file to write, if any, and in `folder.path` the folder, if any. A recording that
// outlives its file has neither unless the user named one. Throws Error.
void choose_output(LaunchSettings& settings, std::string_view program, pid_t pid);

// If `output` is the name of an export, such as app.html, changes it to that of the profile beside it, and
// returns what it was. Throws Error if either file may not be written.
std::string take_export_name(std::string& output);

// These throw Error.
uint32_t parse_frequency(std::string_view text);
std::chrono::nanoseconds parse_positive_duration(std::string_view text);
std::chrono::nanoseconds parse_rotation(std::string_view text);
uint32_t parse_kept_files(std::string_view text);
uint32_t parse_heap_interval(std::string_view text);
void check_debug_directory(const std::string& path);

// A recording goes on without the folder, since the program may yet make it.
void warn_of_debug_directory(std::string_view setting, const std::string& path);

// From the PROF_* variables, under LD_PRELOAD alone. One that is bad or unknown gets a line on stderr. Which
// library was preloaded decides on the `heap`.
LaunchSettings settings_from_environment(bool heap);

// `prof record` takes its settings from options. Gives a line to each PROF_* variable that it ignores.
void warn_of_variables_under_record();

// Warns of PROF_* variables that are set for a descendant, where they come too late to have an effect.
class LateVariableCheck {
 public:
  // Call between drains.
  void run(recording::Session& session);

 private:
  int64_t checked_ns_ = monotonic_now_ns();
  ProcessId first_unchecked_ = 0;
  std::set<std::string> reported_;
};

}  // namespace prof::launch
