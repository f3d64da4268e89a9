#include "collector/analysis/hints.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>
#include <string_view>

#include "collector/analysis/frames.h"
#include "collector/analysis/ranking.h"
#include "collector/analysis/runtimes.h"
#include "collector/analysis/scripts.h"
#include "collector/base/shortage.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr double kNotableUnnamedShare = 0.1;  // less does not hide the answer
constexpr size_t kMostNamingHints = 3;

// A runtime that --jit does not reach.
struct OtherRuntime {
  std::string_view program;  // as module_stem gives it
  std::string_view flag;     // part of an argument that shows the remedy to have been applied
  std::string_view remedy;
};

constexpr std::string_view kChromiumRemedy = "run it with --no-sandbox --js-flags=--perf-basic-prof";
constexpr std::array<OtherRuntime, 7> kOtherRuntimes = {{
    {"deno", "--perf-", "run deno with --v8-flags=--perf-basic-prof"},
    {"chrome", "--perf-", kChromiumRemedy},
    {"chromium", "--perf-", kChromiumRemedy},
    {"ruby", "--yjit-perf", "if it is YJIT's, run Ruby 3.3 or later with --yjit-perf"},
    {"beam", "-JPperf", "run erl with +JPperf true"},
    {"julia", "ENABLE_JITPROFILING", "set ENABLE_JITPROFILING=1"},
    {"mono-sgen", "--jitmap", "run mono with --jitmap"},
}};

// By module_stem. Other packages follow the rule.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kDebianDebugPackages = {{
    {"libc", "libc6-dbg"},
    {"libm", "libc6-dbg"},
    {"ld-linux-x", "libc6-dbg"},
    {"ld-linux-aarch", "libc6-dbg"},
    {"python", "python3-dbg"},
    {"libpython", "python3-dbg"},
    {"libjvm", "openjdk-VERSION-dbg"},
}};

bool is_packaged(std::string_view path) {
  return (path.starts_with("/usr/") && !path.starts_with("/usr/local/")) || path.starts_with("/lib/") ||
         path.starts_with("/lib64/") || path.starts_with("/bin/") || path.starts_with("/sbin/");
}

// How to give the profile the debug file of a module that has a build id.
std::string symbolize_remedy(const Module& module) {
  if (!is_packaged(module.path)) {
    if (!module.missed_in_debug_dirs)
      return "add its debug file or an unstripped copy with `prof symbolize FILE --debug-dir DIR`";
    return fmt::format(
        "the folders given have no debug file of its build ({}); `prof symbolize` can add one later",
        module.build_id);
  }
  std::string package = fmt::format("the -dbgsym of what `dpkg -S '*/{}'` names", base_name(module.path));
  for (const auto& [stem, name] : kDebianDebugPackages) {
    if (stem == module_stem(module.path)) package = name;
  }
  return fmt::format("install its debug package (on Debian, {}) and run `prof symbolize FILE`{}", package,
                     module.missed_in_debuginfod ? "" : ", or run that with --debuginfod");
}

std::string remedy_for_file(const Module& module) {
  if (module.has_symbols) return "it has a symbol table, but that leaves this code out";
  if (!module.build_id.empty()) return symbolize_remedy(module);
  if (module.machine == 0) return "its file could not be read";
  return "it is stripped and has no build id to find its debug file by, so record a build that is not "
         "stripped";
}

// The generated code of one program that has no name.
struct UnnamedJit {
  int64_t ns = 0;
  const Runtime* runtime = nullptr;
  std::set<ProcessId> processes;
  bool has_map = false;
};

std::string remedy_for_jit(const Profile& profile, std::string_view program, const UnnamedJit& code) {
  const auto was_given = [&](std::string_view flag) {
    return std::ranges::any_of(code.processes,
                               [&](ProcessId id) { return has_flag(profile.processes[id].arguments, flag); });
  };
  const bool jit = profile.summary.jit;
  if (code.has_map) {
    if (code.runtime == &kDotnet)
      return ".NET's perf map leaves out precompiled code; DOTNET_ReadyToRun=0 does without that, but starts "
             "slowly";
    if (code.runtime != &kJvm) return "its perf map or jitdump leaves this code out";
    return fmt::format("the JVM had discarded this code when it wrote its perf map{}",
                       jit ? "" : "; record with --jit, which also reads the map earlier");
  }
  if (code.runtime != nullptr) {
    if (!jit && !was_given(code.runtime->own_request))
      return "record with --jit (PROF_JIT=1 under LD_PRELOAD)";
    if (code.runtime == &kJvm)
      return "the JVM wrote no perf map: it was killed first, is older than 17, or cannot write to /tmp";
    if (!jit) return fmt::format("{} wrote no perf map that could be read", code.runtime->title);
    return fmt::format("{} wrote no perf map: it was started without {}, or cannot write to /tmp{}",
                       code.runtime->title, code.runtime->variable,
                       code.runtime == &kNode ? " or its working folder" : "");
  }
  const auto* other = std::ranges::find(kOtherRuntimes, module_stem(program), &OtherRuntime::program);
  if (other == kOtherRuntimes.end())
    return "only a /tmp/perf-PID.map or a jitdump from its JIT can name it, and there was none";
  return std::string(was_given(other->flag) ? "it was told to write a perf map, but none could be read"
                                            : other->remedy);
}

// Such code is folded with the interpreter that the application holds, but might not be if it had a name.
bool may_be_applications(const Profile& profile, const Function& function) {
  return !function.named && function.kind == FrameKind::native &&
         !is_interpreter_alone(profile.modules[function.module]);
}

}  // namespace

UnnamedCode::UnnamedCode(const Profile& profile, const InterpreterFold& fold)
    : profile_(profile), jits_(profile.processes.size()) {
  std::vector<const Runtime*> runtimes;
  runtimes.reserve(profile.modules.size());
  for (const Module& module : profile.modules) runtimes.push_back(runtime_of_module(module.path));
  facts_of_stacks_.reserve(profile.stacks.size());
  for (StackId id = 0; id < profile.stacks.size(); ++id) {
    const StackId parent = profile.stacks[id].parent;
    if (fold.hides(id, id) && !may_be_applications(profile, physical_function(profile, id))) {
      facts_of_stacks_.push_back(facts_of_stacks_[parent]);
      continue;
    }
    Facts facts = parent == kNone ? Facts() : facts_[facts_of_stacks_[parent]];
    facts.unnamed_file = kNone;
    if (const Function& function = physical_function(profile, id); function.module != kNone) {
      if (fold.is_active() && is_script(function)) facts.unnamed_jit = kNone;  // the script names it
      if (runtimes[function.module] != nullptr) facts.runtime = runtimes[function.module];
      if (!function.named && function.kind == FrameKind::generated) facts.unnamed_jit = function.module;
      if (!function.named && is_file(profile.modules[function.module])) facts.unnamed_file = function.module;
    }
    facts_of_stacks_.push_back(facts_.id(facts));
  }
  cpu_ns_.resize(facts_.size());
}

void UnnamedCode::add(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    const uint32_t id = facts_of_stacks_[sample.stack];
    cpu_ns_[id] += sample.value * (on_cpu(sample.state) ? 1 : 0);
    const Facts& facts = facts_[id];
    if (facts.unnamed_jit == kNone || !on_cpu(sample.state)) continue;
    Jit& jit = jits_[profile_.threads[sample.thread].process];
    jit = {jit.ns + sample.value, facts.runtime != nullptr ? facts.runtime : jit.runtime,
           jit.has_map || profile_.modules[facts.unnamed_jit].has_symbols, true};
  }
}

std::vector<std::string> UnnamedCode::hints() const {
  const Profile& profile = profile_;
  // Then no flag or package would have helped, and a warning says what would.
  if (profile.summary.counters.contains(kShortageCounter)) return {};

  std::map<std::string_view, UnnamedJit> jits;  // by program
  for (ProcessId process = 0; process < jits_.size(); ++process) {
    const Jit& own = jits_[process];
    if (!own.is_sampled) continue;
    UnnamedJit& jit = jits[process_name(profile.processes[process])];
    jit.ns += own.ns;
    if (own.runtime != nullptr) jit.runtime = own.runtime;
    jit.processes.insert(process);
    jit.has_map = jit.has_map || own.has_map;
  }
  std::map<std::pair<std::string_view, std::string_view>, std::pair<int64_t, ModuleId>>
      files;  // by path and build id
  int64_t total_ns = 0;
  for (uint32_t facts = 0; facts < cpu_ns_.size(); ++facts) {
    total_ns += cpu_ns_[facts];
    const ModuleId id = facts_[facts].unnamed_file;
    if (id == kNone || cpu_ns_[facts] == 0) continue;
    auto& [ns, module] = files[{profile.modules[id].path, profile.modules[id].build_id}];
    ns += cpu_ns_[facts];
    module = id;
  }

  std::map<std::string, int64_t> texts;
  for (auto& [program, jit] : jits) {
    if (jit.runtime == nullptr) jit.runtime = runtime_of_module(program);
    texts[fmt::format("under unnamed JIT code of {}: {}", program, remedy_for_jit(profile, program, jit))] +=
        jit.ns;
  }
  for (const auto& [build, cost] : files) {
    texts[fmt::format("in unnamed functions of {}: {}", base_name(build.first),
                      remedy_for_file(profile.modules[cost.second]))] += cost.first;
  }
  std::vector<std::string> hints;
  for (const auto& [text, ns] : heaviest_first(texts, kMostNamingHints)) {
    if (share(ns, total_ns) < kNotableUnnamedShare) break;
    hints.push_back(fmt::format("{} of CPU time is {}", format_percent(share(ns, total_ns)), text));
  }
  return hints;
}

std::string why_no_lines(const Profile& profile, const Function& function) {
  if (function.kind == FrameKind::generated) return "lines are not recorded for generated code";
  if (is_script(function)) return "the interpreter has none for this code";
  if (function.module == kNone || !is_file(profile.modules[function.module]))
    return "it comes from no source file";
  const Module& module = profile.modules[function.module];
  if (module.has_lines)
    return fmt::format("the debug information of {} gives none for this code", base_name(module.path));
  if (module.build_id.empty()) return "record a build that was compiled with -g and is not stripped";
  // A build that still has its symbols was more likely compiled without -g than stripped of it.
  if (module.has_symbols && !is_packaged(module.path))
    return "compile it with -g, or " + (module.missed_in_debug_dirs
                                            ? "add its debug file with `prof symbolize`"
                                            : symbolize_remedy(module));
  return symbolize_remedy(module);
}

}  // namespace prof::analysis
