#include "collector/analysis/interpreter_fold.h"

#include <algorithm>
#include <array>

#include "collector/analysis/name_search.h"
#include "collector/analysis/runtimes.h"
#include "collector/analysis/scripts.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

// By module_stem.
constexpr std::array<std::string_view, 4> kInterpreterFiles = {"python", "libpython", "ruby", "libruby"};

// These tell the interpreter's functions in an application that links it statically. CPython reserves "Py"
// and "_Py". Ruby's extensions use "rb_" too, so only the names of its core are here.
constexpr std::array<std::string_view, 17> kInterpreterPrefixes = {"_Py",
                                                                   "pymain_",
                                                                   "pyrun_",
                                                                   "cfunction_call",
                                                                   "cfunction_vectorcall",
                                                                   "method_vectorcall",
                                                                   "slot_tp_",
                                                                   "rb_vm_",
                                                                   "vm_exec",
                                                                   "vm_call",
                                                                   "vm_yield",
                                                                   "rb_funcall",
                                                                   "rb_yield",
                                                                   "rb_ec_",
                                                                   "rb_eval_",
                                                                   "ruby_run_node",
                                                                   "ruby_exec_node"};
// And these its static functions.
constexpr std::array<std::string_view, 36> kInterpreterSources = {
    "abstract.c",     "bltinmodule.c",   "bytesobject.c", "call.c",        "cellobject.c",
    "ceval.c",        "ceval_gil.c",     "classobject.c", "codeobject.c",  "descrobject.c",
    "dictobject.c",   "enumobject.c",    "floatobject.c", "frameobject.c", "funcobject.c",
    "gcmodule.c",     "genobject.c",     "iterobject.c",  "listobject.c",  "longobject.c",
    "methodobject.c", "moduleobject.c",  "obmalloc.c",    "pystate.c",     "pythonrun.c",
    "rangeobject.c",  "setobject.c",     "sliceobject.c", "specialize.c",  "tupleobject.c",
    "typeobject.c",   "unicodeobject.c", "vm_eval.c",     "vm_exec.c",     "vm_insnhelper.c",
    "vm_method.c"};

bool has_interpreters_name(const Function& function) {
  const std::string_view name = function.name;
  const bool is_reserved = name.size() > 2 && name.starts_with("Py") && !name.starts_with("PyInit_") &&
                           (name[2] == '_' || (name[2] >= 'A' && name[2] <= 'Z'));
  return is_reserved ||
         std::ranges::any_of(kInterpreterPrefixes, [&](auto prefix) { return name.starts_with(prefix); }) ||
         std::ranges::count(kInterpreterSources,
                            base_name(function.unit.empty() ? function.file : function.unit)) != 0;
}

enum class CodeRole : uint8_t {
  other,
  script,
  interpreter,
  // Unnamed, in an application that holds the interpreter or in generated code, as YJIT's is. It goes with
  // the interpreter if that calls it.
  like_its_caller,
};

CodeRole role_of(const Profile& profile, const Function& function) {
  if (is_script(function) || function.marker == Marker::unread) return CodeRole::script;
  if (function.kind == FrameKind::generated && !function.named) return CodeRole::like_its_caller;
  if (function.kind != FrameKind::native || function.module == kNone) return CodeRole::other;
  const Module& module = profile.modules[function.module];
  if (is_interpreter_alone(module)) return CodeRole::interpreter;
  if (!module.holds_interpreter) return CodeRole::other;
  if (!function.named) return CodeRole::like_its_caller;
  return has_interpreters_name(function) ? CodeRole::interpreter : CodeRole::other;
}

bool asks_for_interpreter(const Profile& profile, const std::vector<CodeRole>& roles,
                          const std::string& pattern) {
  const std::vector<bool> matched = match_functions(profile, pattern);
  bool asks = false;
  for (FunctionId id = 0; id < matched.size(); ++id) {
    if (!matched[id]) continue;
    if (roles[id] == CodeRole::script) return false;
    asks = asks || roles[id] != CodeRole::other;
  }
  return asks;
}

}  // namespace

bool is_interpreter_alone(const Module& module) {
  return std::ranges::count(kInterpreterFiles, module_stem(module.path)) != 0;
}

InterpreterFold::InterpreterFold(const Profile& profile, const Selection& selection,
                                 std::span<const std::string> patterns) {
  if (selection.interpreter_frames || !has_scripts(profile)) return;
  std::vector<CodeRole> roles;
  roles.reserve(profile.functions.size());
  for (const Function& function : profile.functions) roles.push_back(role_of(profile, function));
  const auto asks = [&](const std::string& pattern) { return asks_for_interpreter(profile, roles, pattern); };
  if (std::ranges::any_of(selection.functions, asks) || std::any_of(patterns.begin(), patterns.end(), asks))
    return;

  const auto role_at = [&](StackId node) {
    return roles[profile.locations[profile.stacks[node].location].frames.front().function];
  };
  runs_script_.resize(profile.stacks.size());
  covered_.resize(profile.stacks.size());
  for (StackId node = 0; node < profile.stacks.size(); ++node) {
    const StackId parent = profile.stacks[node].parent;
    const CodeRole role = role_at(node);
    runs_script_[node] = role == CodeRole::script || (parent != kNone && runs_script_[parent]);
    if (parent == kNone) continue;
    covered_[node] =
        role == CodeRole::interpreter ||
        (role == CodeRole::like_its_caller && (covered_[parent] || role_at(parent) == CodeRole::script));
  }
}

}  // namespace prof::analysis
