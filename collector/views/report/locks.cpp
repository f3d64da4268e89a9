#include <array>
#include <map>
#include <optional>

#include "collector/analysis/ranking.h"
#include "collector/analysis/scripts.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kDefaultLockPathDepth = 12;  // std::mutex alone takes five frames
constexpr size_t kFramesThatTellAWait = 8;      // further out, names are the program's own

// Locks, condition variables and joins all sleep in futex, so the callers' names must tell them apart.
constexpr std::array<std::string_view, 4> kLockingCalls = {"futex", "flock", "fcntl", "sem"};
constexpr std::array<std::string_view, 7> kLockNames = {
    "lll_lock", "mutex_lock", "mutex_cond_lock", "rwlock", "Mutex::Lock", "Mutex::lock", "lock_contended"};
constexpr std::array<std::string_view, 12> kEventNames = {
    "cond_wait",    "cond_timedwait", "cond_clockwait", "condition_variable",
    "CondVar",      "Condvar",        "pthread_join",   "pthread_clockjoin",
    "barrier_wait", "__atomic_futex", "Parker::park",   "runtime.notesleep"};
constexpr std::array<std::string_view, 3> kRubyLockNames = {"rb_mutex_lock", "do_mutex_lock",
                                                            "rb_mutex_synchronize"};
constexpr std::array<std::string_view, 4> kPythonEventNames = {"wait", "join", "_wait_for_tstate_lock",
                                                               "_shutdown"};

bool mentions_any(std::string_view name, std::span<const std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](auto word) { return name.find(word) != std::string_view::npos; });
}

bool is_interpreter_lock(const Profile& profile, StackId stack) {
  const Function& leaf = analysis::physical_function(profile, stack);
  return leaf.marker == Marker::waiting && leaf.name.find(analysis::kInterpreterLock) != std::string::npos;
}

// Python builds its events and joins on locks, and Ruby its locks on condition variables, so the nearest
// native callers would mislead.
std::optional<bool> is_lock_of_script(const Profile& profile, std::span<const SourceFrame* const> frames) {
  for (const SourceFrame* frame : frames) {
    const Function& function = profile.functions[frame->function];
    if (std::ranges::count(kRubyLockNames, function.name) != 0) return true;
    if (!analysis::is_script(function)) continue;
    const std::string_view method = std::string_view(function.name).substr(function.name.rfind('.') + 1);
    if (base_name(function.file) == "threading.py" && std::ranges::count(kPythonEventNames, method) != 0)
      return false;
    break;
  }
  return std::nullopt;
}

bool is_lock_wait(const Profile& profile, StackId stack) {
  const std::vector<const SourceFrame*> frames = analysis::frames_of(profile, stack);
  const auto name_at = [&](size_t depth) -> std::string_view {
    return profile.functions[frames[depth]->function].name;
  };
  if (!mentions_any(name_at(0), kLockingCalls)) return false;
  if (const std::optional<bool> is_lock = is_lock_of_script(profile, frames)) return *is_lock;
  for (size_t depth = 1; depth <= kFramesThatTellAWait && depth < frames.size(); ++depth) {
    if (mentions_any(name_at(depth), kEventNames)) return false;
    if (mentions_any(name_at(depth), kLockNames)) return true;
  }
  return true;
}

// The frames through which the interpreter waits for its lock say nothing, so they go with its own.
StackId shown_caller(const ViewContext& view, StackId wait) {
  const StackId caller = view.profile.stacks[wait].parent;
  if (!is_interpreter_lock(view.profile, wait)) return caller;
  StackId node = caller;
  const analysis::InterpreterFold& fold = view.fold.interpreter();
  while (fold.applies_to(node) && !fold.covers(node)) node = view.profile.stacks[node].parent;
  return fold.applies_to(node) ? node : caller;
}

// Leaf first, with the line of each call, since one function may take several locks.
void add_lock_path(const ViewContext& view, StackId stack, int64_t ns, Table& table) {
  const uint32_t depth_limit = view.options.depth.value_or(kDefaultLockPathDepth);
  table.rows.push_back({.figures = {view.percent(ns), view.amount(ns)},
                        .name = analysis::physical_function(view.profile, stack).name,
                        .style = Style::bold});
  uint32_t depth = 0;
  for (const SourceFrame* frame : analysis::frames_of(view.profile, shown_caller(view, stack), view.fold)) {
    if (depth_limit != 0 && depth++ == depth_limit) {
      table.rows.push_back({.name = "...", .indent = "  "});
      return;
    }
    table.rows.push_back({.name = std::string(view.functions[view.functions.key(frame->function)].name),
                          .note = place_text(view.functions, *frame),
                          .indent = "  "});
  }
}

// By one stack of each path. Stacks that differ only in addresses within a line would look alike.
std::map<StackId, int64_t> waits_by_path(const ViewContext& view, std::span<const Sample> waits) {
  Interner<std::pair<analysis::Key, uint32_t>> places;
  const auto place_of = [&](const analysis::Frame& frame) {
    return places.id({view.functions.key(frame.source.function), frame.source.line});
  };
  analysis::CallTree paths;
  const std::vector<analysis::NodeId> path_of = paths.add(view.profile, waits, place_of, view.fold);
  std::map<std::pair<analysis::NodeId, analysis::Key>, StackId> first_stacks;  // by caller and leaf
  std::map<StackId, int64_t> sums;
  for (const Sample& wait : waits) {
    const StackId caller = shown_caller(view, wait.stack);
    const std::pair path(caller == kNone ? kNone : path_of[caller], paths[path_of[wait.stack]].key);
    sums[first_stacks.try_emplace(path, wait.stack).first->second] += wait.value;
  }
  return sums;
}

}  // namespace

void print_locks(const ViewContext& view) {
  std::vector<Sample> lock_waits;
  int64_t interpreter_ns = 0;
  int64_t other_ns = 0;
  for (const Sample& sample : view.samples) {
    if (sample.state != SampleState::waiting || sample.value <= 0) continue;
    const bool is_interpreters = is_interpreter_lock(view.profile, sample.stack);
    interpreter_ns += is_interpreters ? sample.value : 0;
    if (is_interpreters || is_lock_wait(view.profile, sample.stack)) {
      lock_waits.push_back(sample);
    } else {
      other_ns += sample.value;
    }
  }
  const int64_t lock_ns = analysis::total_value(lock_waits);
  const std::map<StackId, int64_t> locks = waits_by_path(view, lock_waits);

  view.printer.blank_line();
  view.printer.paragraph(
      fmt::format("Waiting for locks took {} ({}){}. Other waits, such as for condition variables, joins, "
                  "input and sleep, took {}.",
                  format_duration(lock_ns), view.percent(lock_ns),
                  interpreter_ns == 0
                      ? ""
                      : ", of which " + format_duration(interpreter_ns) + " was for the interpreter's lock",
                  format_duration(other_ns)));
  if (locks.empty()) return;
  Table table{.heading = {{"Share", "Time"}, "Lock wait, then its callers", "Place"}};
  for (const auto& [stack, ns] : analysis::heaviest_first(locks, view.options.limit))
    add_lock_path(view, stack, ns, table);
  view.print(table, locks.size());
}

}  // namespace prof::views
