#include <array>
#include <map>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof {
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

bool mentions_any(std::string_view name, std::span<const std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](auto word) { return name.find(word) != std::string_view::npos; });
}

bool is_lock_wait(const ViewContext& view, StackTree::NodeId leaf) {
  const auto name_at = [&](StackTree::NodeId id) -> std::string_view {
    return view.profile.functions[view.names[view.tree[id].key].function].name;
  };
  if (!mentions_any(name_at(leaf), kLockingCalls)) return false;
  StackTree::NodeId id = view.tree[leaf].parent;
  for (size_t frame = 0; frame < kFramesThatTellAWait && id != StackTree::kRoot;
       ++frame, id = view.tree[id].parent) {
    if (mentions_any(name_at(id), kEventNames)) return false;
    if (mentions_any(name_at(id), kLockNames)) return true;
  }
  return true;
}

// Leaf first, with the line of each call, since one function may take several locks.
void add_lock_path(const ViewContext& view, StackId stack, int64_t ns, Table& table) {
  const uint32_t depth_limit = view.options.depth.value_or(kDefaultLockPathDepth);
  uint32_t depth = 0;
  for (; stack != kNone; stack = view.profile.stacks[stack].parent) {
    const auto& frames = view.profile.locations[view.profile.stacks[stack].location].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame, ++depth) {
      if (depth_limit != 0 && depth > depth_limit) {
        table.rows.push_back({.name = "...", .indent = "  "});
        return;
      }
      const FunctionKeys::Entry& function = view.names[view.names.key(frame->function)];
      Table::Row row{
          .name = std::string(function.name), .note = std::string(function.module), .indent = "  "};
      if (frame->line != 0) row.note = fmt::format("{}:{}", base_name(frame->file), frame->line);
      if (depth == 0)
        row = {.figures = {view.percent(ns), format_duration(ns)}, .name = row.name, .style = Style::bold};
      table.rows.push_back(std::move(row));
    }
  }
}

struct PathWait {
  StackId stack = kNone;  // one of those that have the path
  int64_t ns = 0;
};

// Stacks that differ only in addresses within a line would look alike, so they are merged.
std::vector<PathWait> waits_by_path(const ViewContext& view) {
  std::map<std::pair<StackTree::Key, uint32_t>, StackTree::Key> places;
  const StackTree paths(view.profile, view.samples, [&](const SourceFrame& frame) {
    return places.try_emplace({view.names.key(frame.function), frame.line}, places.size()).first->second;
  });
  std::vector<PathWait> waits(paths.size());
  for (const Sample& sample : view.samples) {
    PathWait& wait = waits[paths.node_of(sample.stack)];
    if (sample.state == SampleState::waiting) wait = {sample.stack, wait.ns + sample.value};
  }
  std::erase_if(waits, [](const PathWait& wait) { return wait.ns == 0; });
  return waits;
}

}  // namespace

void print_locks(const ViewContext& view) {
  std::multimap<int64_t, StackId, std::greater<>> ranked;
  int64_t lock_ns = 0;
  int64_t other_ns = 0;
  for (const auto& [stack, ns] : waits_by_path(view)) {
    const bool is_lock = is_lock_wait(view, view.tree.node_of(stack));
    (is_lock ? lock_ns : other_ns) += ns;
    if (is_lock) ranked.emplace(ns, stack);
  }

  view.printer.blank_line();
  view.printer.paragraph(
      fmt::format("Waiting for locks took {} ({}). Other waits, such as for condition variables, joins, "
                  "input and sleep, took {}.",
                  format_duration(lock_ns), view.percent(lock_ns), format_duration(other_ns)));
  if (ranked.empty()) return;
  Table table{.heading = {{"Share", "Time"}, "Lock wait, then its callers", "Place"}};
  auto path = ranked.begin();
  for (size_t left = view.shown_rows(ranked.size()); left > 0; --left, ++path) {
    add_lock_path(view, path->second, path->first, table);
  }
  view.printer.blank_line();
  view.printer.table(table);
  view.mention_hidden_rows(ranked.size());
}

}  // namespace prof
