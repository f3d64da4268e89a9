#include "collector/launch/settings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/proc.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/profile/export_names.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/file_names.h"
#include "preload/shared/session.h"

namespace prof::launch {
namespace {

// Here the signals alone take about a tenth of a thread's time.
constexpr uint32_t kMaxFrequencyHz = 10'000;

bool parse_switch(std::string_view text) {
  if (text != "0" && text != "1") throw Error(fmt::format("'{}' is neither 0 nor 1", text));
  return text == "1";
}

bool parse_wants_task_clock(std::string_view text) {
  if (text != "auto" && text != "timer") throw Error(fmt::format("'{}' is neither auto nor timer", text));
  return text == "auto";
}

// A list as in PATH. The collector leaves its folder, so the paths become absolute.
void read_debug_directories(LaunchSettings& settings, const char* text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string folder(take_field(rest, ':'));
    if (folder.empty()) continue;
    warn_of_debug_directory("PROF_DEBUG_DIR", folder);
    std::error_code no_folder;
    settings.symbols.debug_directories.push_back(std::filesystem::absolute(folder, no_folder));
  }
}

void read_push_labels(LaunchSettings& settings, const char* text) {
  for (std::string_view rest = text; !rest.empty();)
    settings.remote.labels.emplace_back(take_field(rest, ','));
}

void read_heap(LaunchSettings& settings, const char* text) {
  const bool wanted = parse_switch(text);
  if (wanted && !settings.heap)
    throw Error("libprof.so leaves the allocator alone; preload libprof-heap.so instead");
  settings.heap = wanted;
}

using Variable = SettingVariable;

constexpr std::string_view kVariablePrefix = "PROF_";

const std::array<Variable, 28> kVariables = {{
    {"PROF_OUTPUT", "-o", "The file to write, or a folder; app.html gives that page and app.prof",
     [](auto& to, const char* text) { to.output = text; }},
    {"PROF_ROTATE", "--rotate", "Begin a new file in the folder this often",
     [](auto& to, const char* text) { to.folder.rotation = parse_rotation(text); }},
    {"PROF_KEEP", "--keep", "Leave only this many of the program's files in the folder",
     [](auto& to, const char* text) { to.folder.keep = parse_kept_files(text); }},
    {"PROF_IDLE", "--idle", "1 samples only on request, as by prof capture",
     [](auto& to, const char* text) { to.idle = parse_switch(text); }},
    {"PROF_FREQUENCY", "-F", "Samples for each second of CPU time",
     [](auto& to, const char* text) { to.frequency_hz = parse_frequency(text); }},
    {"PROF_CLOCK", "--clock", "auto or timer",
     [](auto& to, const char* text) { to.task_clock = parse_wants_task_clock(text); }},
    {"PROF_WALL", "--wall", "1 also records where threads wait",
     [](auto& to, const char* text) { to.wall = parse_switch(text); }},
    {"PROF_HEAP", "--heap", "0 leaves the heap out under libprof-heap.so", read_heap},
    {"PROF_HEAP_INTERVAL", "--heap-interval", "The mean bytes between heap samples; 1 takes every allocation",
     [](auto& to, const char* text) { to.chosen_heap_interval = parse_heap_interval(text); }},
    {"PROF_QUIET", "-q", "0 prints a summary on standard error; the default is 1",
     [](auto& to, const char* text) { to.quiet = parse_switch(text); }},
    {"PROF_DELAY", "--delay", "Begin to record after this long",
     [](auto& to, const char* text) { to.delay = parse_duration(text); }},
    {"PROF_DURATION", "--duration", "Record for this long",
     [](auto& to, const char* text) { to.duration = parse_positive_duration(text); }},
    {"PROF_TIMEOUT", "--timeout", "After this long, print every thread's stack and end the program",
     [](auto& to, const char* text) { to.timeout = parse_positive_duration(text); }},
    {"PROF_RESTORE_PRELOAD", "--restore-preload",
     "1 also profiles descendants that are started with a cleared environment",
     [](auto& to, const char* text) { to.restore_preload = parse_switch(text); }},
    {"PROF_JIT", "--jit", "1 turns on the perf maps of node, the JVM and .NET",
     [](auto& to, const char* text) { to.jit = parse_switch(text); }},
    {"PROF_NO_INTERPRETERS", "--no-interpreters", "1 leaves out the frames of Python and Ruby scripts",
     [](auto& to, const char* text) { to.no_interpreters = parse_switch(text); }},
    {"PROF_DEBUG_DIR", "--debug-dir", "Folders of debug files, separated by colons", read_debug_directories},
    {"PROF_DEBUGINFOD", "--debuginfod", "1 fetches debug files from the servers in DEBUGINFOD_URLS",
     [](auto& to, const char* text) { to.symbols.debuginfod = parse_switch(text); }},
    {"PROF_CHECK_UNWIND", "--check-unwind", "1 compares each stack with those of two other unwinders",
     [](auto& to, const char* text) { to.check_unwinding = parse_switch(text); }},
    {"PROF_LISTEN", "--listen", "Serve /debug/pprof/profile at HOST:PORT, or at PORT on loopback",
     [](auto& to, const char* text) { to.remote.listen = text; }},
    {"PROF_PUSH", "--push", "Send profiles to the Pyroscope server at this URL",
     [](auto& to, const char* text) { to.remote.push = text; }},
    {"PROF_PUSH_SERVICE", "--push-service", "The service's name there",
     [](auto& to, const char* text) { to.remote.service = text; }},
    {"PROF_PUSH_LABEL", "--push-label", "Its labels, as KEY=VALUE separated by commas", read_push_labels},
    {"PROF_PUSH_HEADERS_FILE", "--push-headers-file",
     "A file of headers to push with, a 'Name: value' on each line",
     [](auto& to, const char* text) { to.remote.headers_file = text; }},
    {"PROF_PUSH_CA_FILE", "--push-ca-file", "A file of certificates that vouch for the server",
     [](auto& to, const char* text) { to.remote.ca_file = text; }},
    {kPushHeadersVariable, "", "Headers to push with, a 'Name: value' on each line",
     [](auto&, const char*) {}},
    {kPushAuthVariable, "", "USER:PASSWORD to push with", [](auto&, const char*) {}},
    {"PROF_DEBUG", "", "1 logs what the library does in each process",
     [](auto&, const char* text) { parse_switch(text); }},
}};

// The library's, the scripts' and the build's.
constexpr std::array<std::string_view, 10> kOtherVariables = {
    shared::kSessionVariable, "PROF_BUILD_DIR", "PROF_BUILD_TESTS", "PROF_FUZZ",  "PROF_INTERPRETERS_DIR",
    "PROF_LINT_TIMES",        "PROF_SANITIZE",  "PROF_TOOLCHAIN",   "PROF_TREES", "PROF_WERROR"};

// The name in "NAME=VALUE", if that has a value and may be meant for a recording; otherwise empty.
std::string_view name_if_setting(std::string_view entry) {
  if (!entry.starts_with(kVariablePrefix)) return {};
  const std::string_view name = entry.substr(0, entry.find('='));
  return entry.size() > name.size() + 1 && std::ranges::count(kOtherVariables, name) == 0 ? name : "";
}

// Null if none is near. A name that was cut short or drawn out, as PROF_FREQ or PROF_OUTPUT_FILE, is near.
const Variable* nearest_variable(std::string_view name) {
  constexpr size_t kMostEdits = 2;
  constexpr size_t kShortestAbbreviation = kVariablePrefix.size() + 3;
  std::string capitals(name);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto distance = [&](const Variable& variable) {
    const bool shortened = name.size() >= kShortestAbbreviation && variable.name.starts_with(capitals);
    const size_t edits = edit_distance(capitals, variable.name);
    return shortened || capitals.starts_with(variable.name) ? std::min(edits, kMostEdits) : edits;
  };
  const Variable& nearest = *std::ranges::min_element(kVariables, {}, distance);
  return distance(nearest) <= kMostEdits ? &nearest : nullptr;
}

void read_variable(std::string_view name, const char* text, bool under_record, LaunchSettings& settings) {
  const Variable* variable = nearest_variable(name);
  if (variable == nullptr) throw Error("there is no such setting");
  const bool works = !under_record || variable->option.empty();
  const std::string remedy =
      works ? std::string(variable->name) : fmt::format("prof record {}", variable->option);
  if (variable->name != name) {
    throw Error(works ? fmt::format("there is no such setting; did you mean {}?", remedy)
                      : fmt::format("there is no such setting; did you mean {}, which here is {}?",
                                    variable->name, variable->option));
  }
  if (!works) throw Error("it has an effect only under LD_PRELOAD alone; use " + remedy);
  variable->read(settings, text);
}

LaunchSettings read_variables(bool under_record, bool heap) {
  LaunchSettings settings;
  settings.heap = heap;
  settings.quiet = true;  // nobody may be watching the program's standard error
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = name_if_setting(*entry);
    if (name.empty()) continue;
    try {
      read_variable(name, *entry + name.size() + 1, under_record, settings);
    } catch (const Error& error) {
      print_notice(fmt::format("ignoring {}: {}", name, error.what()));
    }
  }
  if (settings.chosen_heap_interval && !heap)
    print_notice("ignoring PROF_HEAP_INTERVAL: it has an effect only if libprof-heap.so is preloaded");
  return settings;
}

// The settings in the text of a /proc/PID/environ that differ from our own.
std::vector<std::string> variables_set_later(std::string_view environment) {
  std::vector<std::string> names;
  while (!environment.empty()) {
    const std::string_view entry = take_field(environment, '\0');
    const std::string name(name_if_setting(entry));
    const Variable* variable = name.empty() ? nullptr : nearest_variable(name);
    if (variable == nullptr || variable->option.empty()) continue;
    const char* own = std::getenv(name.c_str());
    if (own == nullptr || entry.substr(name.size() + 1) != own) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string take_export_name(std::string& output) {
  const std::optional<std::string> profile = profile_beside_export(output);
  if (!profile) return "";
  std::error_code missing;
  if (std::filesystem::exists(*profile, missing) && !is_profile(*profile)) {
    throw Error(
        fmt::format("the profile for {0} would replace {1}, which is not one; give it another name, then run "
                    "prof export NAME -o {0}",
                    shell_words({output}), shell_words({*profile})));
  }
  // Opening a pipe would wait for its reader.
  if (!std::filesystem::is_fifo(output, missing)) const OutputFile probe(output);
  return std::exchange(output, *profile);
}

void choose_output(LaunchSettings& settings, std::string_view program, pid_t pid) {
  std::string& output = settings.output;
  settings.outlives_file = settings.outlives_file || settings.idle || settings.remote.any();
  settings.remote.rotation = settings.folder.rotation;
  settings.remote.has_heap = settings.heap;
  settings.remote.is_idle = settings.idle;
  // Then it only says how often to push.
  if (!settings.remote.push.empty() && output.empty() && settings.folder.keep == 0)
    settings.folder.rotation.reset();
  const bool needs_folder = settings.folder.rotation || settings.folder.keep != 0;
  if (needs_folder && profile_beside_export(output)) {
    throw Error(fmt::format(
        "rotating and keeping files needs a folder for the output; then run prof export FOLDER -o {}",
        shell_words({output})));
  }
  settings.export_path = take_export_name(output);
  if (names_folder(output) || needs_folder) {
    if (!names_folder(output) && (output.ends_with(".prof") || output == "-"))
      throw Error(fmt::format("rotating and keeping files needs a folder for the output, not {}", output));
    settings.folder.path = output.empty() ? "." : std::exchange(output, "");
  } else if (output.empty() && !settings.outlives_file) {
    output = profile_name(program, pid);
  }
}

uint32_t parse_frequency(std::string_view text) {
  uint32_t hz = 0;
  if (!parse_number(text, hz) || hz == 0 || hz > kMaxFrequencyHz) {
    throw Error(fmt::format("'{}' is not a frequency from 1 to {}", text, kMaxFrequencyHz));
  }
  return hz;
}

std::chrono::nanoseconds parse_positive_duration(std::string_view text) {
  const std::chrono::nanoseconds duration = parse_duration(text);
  if (duration.count() <= 0) throw Error(fmt::format("'{}' is not a time greater than zero", text));
  return duration;
}

std::chrono::nanoseconds parse_rotation(std::string_view text) {
  const std::chrono::nanoseconds period = parse_duration(text);
  if (period < recording::kShortestRotation)
    throw Error(fmt::format("'{}' is shorter than {} ms", text, recording::kShortestRotation.count()));
  return period;
}

uint32_t parse_kept_files(std::string_view text) {
  uint32_t count = 0;
  if (!parse_number(text, count) || count == 0)
    throw Error(fmt::format("'{}' is not a number of files, 1 or more", text));
  return count;
}

uint32_t parse_heap_interval(std::string_view text) {
  constexpr int64_t kLongest = 1 << 30;
  const int64_t bytes = parse_size(text);
  if (bytes == 0 || bytes > kLongest)
    throw Error(fmt::format("'{}' is not an interval from 1, which takes every allocation, to 1GiB", text));
  return static_cast<uint32_t>(bytes);
}

void check_debug_directory(const std::string& path) {
  if (!Descriptor(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)))
    throw system_error("cannot look for debug files in " + path);
}

void warn_of_debug_directory(std::string_view setting, const std::string& path) {
  try {
    check_debug_directory(path);
  } catch (const Error& error) {
    print_notice(fmt::format("{}: {}", setting, error.what()));
  }
}

std::span<const SettingVariable> setting_variables() { return kVariables; }

LaunchSettings settings_from_environment(bool heap) { return read_variables(false, heap); }

void warn_of_variables_under_record() { read_variables(true, false); }

void LateVariableCheck::run(recording::Session& session) {
  // A program that ends between two checks costs nothing.
  constexpr int64_t kIntervalNs = 30 * kMillisecondNs;
  if (session.is_over() || monotonic_now_ns() - checked_ns_ < kIntervalNs) return;
  checked_ns_ = monotonic_now_ns();
  const ProcessId first_new = first_unchecked_;
  for (const capture::CapturedProcess* process : session.capture().processes()) {
    first_unchecked_ = std::max(first_unchecked_, process->id + 1);
    const bool is_fork = process->number != 0;
    if (process->id < first_new || is_fork || process->proc_id == 0 || process->gone) continue;
    for (const std::string& name : variables_set_later(read_process_file(process->proc_id, "environ"))) {
      if (!reported_.insert(name).second) continue;
      session.warn(
          fmt::format("{} had no effect: it was set for {}, inside a recording that had already started",
                      name, base_name(process->path)));
    }
  }
}

}  // namespace prof::launch
