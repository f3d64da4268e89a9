// The runtimes whose perf maps `prof record --jit` turns on.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace prof::analysis {

struct Runtime {
  std::string_view title;
  std::array<std::string_view, 3> modules;  // as module_stem gives them
  const char* variable;                     // that it takes its settings from
  std::string_view setting;                 // what --jit puts there
  std::string_view own_request;             // how a user's own flag for names starts; empty without flags
  const char* older_variable = nullptr;     // which `variable` would override
};

inline constexpr Runtime kNode{"node",
                               {"node", "nodejs", "libnode"},
                               "NODE_OPTIONS",
                               "--perf-basic-prof --interpreted-frames-native-stack",
                               "--perf-"};
// A JVM before 17 does not know DumpPerfMapAtExit, and would refuse to start. With the listener started, it
// can be asked for its map without a signal.
inline constexpr Runtime kJvm{
    "the JVM",
    {"libjvm"},
    "JAVA_TOOL_OPTIONS",
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
    "-XX:+PreserveFramePointer -XX:+StartAttachListener",
    "-XX:+DumpPerfMapAtExit"};
inline constexpr Runtime kDotnet{".NET", {"libcoreclr"},          "DOTNET_PerfMapEnabled", "3",
                                 "",     "COMPlus_PerfMapEnabled"};
inline constexpr std::array kRuntimes = {&kNode, &kJvm, &kDotnet};

// A file's name without its extensions and version: "libnode" for /usr/lib/libnode.so.108, "ruby" for
// ruby3.1.
std::string_view module_stem(std::string_view path);

// The runtime that a program or library is, or null.
const Runtime* runtime_of_module(std::string_view path);

// What our own environment, which is the user's, sets for the runtime.
std::string own_setting(const Runtime& runtime);

// Whether one of the texts holds the flag. False for an empty flag.
bool has_flag(const std::vector<std::string>& texts, std::string_view flag);

}  // namespace prof::analysis
