#include "collector/analysis/hints.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <span>
#include <string_view>

#include "collector/analysis/frames.h"
#include "collector/analysis/ranking.h"
#include "collector/base/shortage.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr double kNotableUnnamedShare = 0.1;  // less does not hide the answer
constexpr size_t kMostNamingHints = 3;

struct Remedy {
  std::string_view prefix;  // of a program's or library's file name
  std::string_view text;
};

constexpr std::array<Remedy, 9> kJitRemedies = {{
    {"node", "run node with --perf-basic-prof --interpreted-frames-native-stack"},
    {"deno", "run deno with --v8-flags=--perf-basic-prof"},
    {"chrom", "run it with --no-sandbox --js-flags=--perf-basic-prof"},
    {"java", "run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    {"python", "run Python 3.12 or later with -X perf"},
    {"ruby", "run Ruby 3.3 or later with --yjit-perf"},
    {"dotnet", "set DOTNET_PerfMapEnabled=1"},
    {"beam", "run erl with +JPperf true"},
    {"julia", "set ENABLE_JITPROFILING=1"},
}};

constexpr std::array<Remedy, 7> kDebianDebugPackages = {{
    {"libc.so", "libc6-dbg"},
    {"libm.so", "libc6-dbg"},
    {"ld-linux", "libc6-dbg"},
    {"libstdc++", "libstdc++6-dbgsym"},
    {"python3", "python3-dbg"},
    {"libpython3", "python3-dbg"},
    {"libjvm", "openjdk-VERSION-dbg"},
}};

std::string_view find_remedy(std::span<const Remedy> remedies, std::string_view name) {
  for (const Remedy& remedy : remedies) {
    if (name.starts_with(remedy.prefix)) return remedy.text;
  }
  return {};
}

// Unnamed code of one file, or all the generated code of one program.
struct UnnamedCode {
  bool generated = false;
  std::string_view owner;  // the file's path, or the program's name
  auto operator<=>(const UnnamedCode&) const = default;
};

std::string remedy_for(const UnnamedCode& code) {
  if (code.generated) {
    const std::string_view remedy = find_remedy(kJitRemedies, code.owner);
    return std::string(remedy.empty() ? "have its JIT write /tmp/perf-PID.map or a jitdump file" : remedy);
  }
  const bool packaged = (code.owner.starts_with("/usr/") && !code.owner.starts_with("/usr/local/")) ||
                        code.owner.starts_with("/lib") || code.owner.starts_with("/bin/");
  if (!packaged) return "build it with -g and do not strip it, or record with --debug-dir DIR";
  const std::string_view package = find_remedy(kDebianDebugPackages, base_name(code.owner));
  const std::string which = package.empty()
                                ? fmt::format("the -dbgsym of what `dpkg -S {}` names", code.owner)
                                : std::string(package);
  return fmt::format("install its debug package (on Debian, {}) or record with --debuginfod", which);
}

}  // namespace

std::vector<std::string> naming_hints(const Profile& profile) {
  // Then no flag or package would have helped, and a warning says what would.
  if (profile.summary.counters.contains(kShortageCounter)) return {};

  // Generated code mostly calls into its runtime, so it is blamed wherever it is on the stack.
  std::vector<bool> has_unnamed_jit(profile.stacks.size());
  std::vector<ModuleId> unnamed_leaf(profile.stacks.size(), kNone);
  for (StackId id = 0; id < profile.stacks.size(); ++id) {
    const StackId parent = profile.stacks[id].parent;
    const Function& function = physical_function(profile, id);
    has_unnamed_jit[id] = parent != kNone && has_unnamed_jit[parent];
    if (function.named || function.module == kNone) continue;
    if (function.kind == FrameKind::generated) has_unnamed_jit[id] = true;
    // The vDSO is no file, and has no debug package.
    if (function.kind == FrameKind::native && !profile.modules[function.module].path.starts_with('['))
      unnamed_leaf[id] = function.module;
  }

  std::map<UnnamedCode, int64_t> unnamed_ns;
  int64_t total_ns = 0;
  for (const Sample& sample : profile.samples) {
    if (!on_cpu(sample.state)) continue;
    total_ns += sample.value;
    if (has_unnamed_jit[sample.stack]) {
      unnamed_ns[{true, process_name(profile.processes[profile.threads[sample.thread].process])}] +=
          sample.value;
    }
    if (const ModuleId module = unnamed_leaf[sample.stack]; module != kNone) {
      unnamed_ns[{false, profile.modules[module].path}] += sample.value;
    }
  }

  std::vector<std::string> hints;
  for (const auto& [code, ns] : heaviest_first(unnamed_ns, kMostNamingHints)) {
    if (share(ns, total_ns) < kNotableUnnamedShare) break;
    hints.push_back(fmt::format("{} of CPU time is {} of {}: {}", format_percent(share(ns, total_ns)),
                                code.generated ? "under unnamed JIT code" : "in unnamed functions",
                                base_name(code.owner), remedy_for(code)));
  }
  return hints;
}

}  // namespace prof::analysis
