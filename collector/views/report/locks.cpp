// views/page/web/lock_view.js shows the same figures.
#include "collector/views/report/locks.h"

#include <map>
#include <tuple>

#include "collector/analysis/ranking.h"
#include "collector/analysis/waits.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/source_file.h"

namespace prof::views {
namespace {

using analysis::WaitKind;

constexpr uint32_t kDefaultLockPathDepth = 12;
constexpr size_t kExplainedLockLines = 5;
constexpr size_t kWidestLockFunction = 70;  // leaves room for its place
constexpr int64_t kNotableOneIn = 10;       // of what it is set against
constexpr int64_t kLeastNotableLockNs = 10'000'000;

// Stacks that look alike in the report, with the frames of the first.
struct LockWaits {
  WaitKind kind;
  StackId stack;
  analysis::LockFrames frames;
  int64_t ns;

  const SourceFrame& line() const { return *frames.all[frames.line]; }
};

struct SortedWaits {
  explicit SortedWaits(const ViewContext& view) {
    const analysis::OwnCode own(view.profile, view.options.selection);
    for (const Sample& sample : view.samples) {
      if (sample.state != SampleState::waiting || sample.value <= 0) continue;
      const WaitKind kind = analysis::wait_kind(view.profile, sample.stack);
      ns[kind] += sample.value;
      idle_ns += is_idle(kind) ? sample.value : 0;
      if (may_be_lock(kind))
        locks.push_back({kind, sample.stack, {view.profile, own, sample.stack}, sample.value});
    }
    lock_ns = ns[WaitKind::lock] + ns[WaitKind::interpreter_lock];
  }

  std::vector<LockWaits> locks;
  std::map<WaitKind, int64_t> ns;
  int64_t lock_ns = 0;
  int64_t idle_ns = 0;
};

// Heaviest first, but what is certainly a lock before the rest.
template <class KeyOf>
std::vector<LockWaits> merged_lock_waits(const std::vector<LockWaits>& all, KeyOf key_of) {
  std::map<std::pair<WaitKind, std::invoke_result_t<KeyOf, const LockWaits&>>, size_t> indexes;
  std::vector<LockWaits> merged;
  for (const LockWaits& waits : all) {
    const auto [entry, is_new] = indexes.try_emplace({waits.kind, key_of(waits)}, merged.size());
    if (is_new) {
      merged.push_back(waits);
    } else {
      merged[entry->second].ns += waits.ns;
    }
  }
  std::ranges::stable_sort(merged, {}, [](const LockWaits& waits) {
    return std::pair(waits.kind == WaitKind::possible_lock, -waits.ns);
  });
  return merged;
}

std::vector<LockWaits> lock_waits_by_line(const ViewContext& view, const std::vector<LockWaits>& all) {
  return merged_lock_waits(all, [&](const LockWaits& waits) {
    return std::tuple(view.functions.key(waits.line().function), waits.line().file, waits.line().line);
  });
}

std::string lock_line_text(const ViewContext& view, const LockWaits& waits) {
  const SourceFrame& line = waits.line();
  return fmt::format(
      "{} {} {}", fit_width(terminal_text(view.name(view.functions.key(line.function))), kWidestLockFunction),
      line.line == 0 ? "in" : "at", place_text(view.functions, line));
}

std::string lock_totals(const ViewContext& view, SortedWaits& waits) {
  std::string text = fmt::format("Waiting for locks took {} ({})", format_duration(waits.lock_ns),
                                 view.percent(waits.lock_ns));
  if (const int64_t ns = waits.ns[WaitKind::interpreter_lock]; ns > 0)
    text += fmt::format(", of which {} was for the interpreter's lock", format_duration(ns));
  if (const int64_t ns = waits.ns[WaitKind::possible_lock]; ns > 0)
    text += fmt::format(". Waits that may be for a lock or for work, as on a semaphore, took {}",
                        format_duration(ns));
  return fmt::format("{}. Other waits, such as for condition variables, joins, input and sleep, took {}.",
                     text, format_duration(waits.idle_ns + waits.ns[WaitKind::io]));
}

// The line of the function, and the kind of its time, that took longest apart from locks. A profile does not
// say who holds a lock, but this is often what the holder was doing.
std::optional<std::string> other_time_in(const ViewContext& view, const LockWaits& waits) {
  const Profile& profile = view.profile;
  const analysis::Key key = view.functions.key(waits.line().function);
  std::vector<const SourceFrame*> calls(profile.stacks.size());  // the function's innermost frame
  for (StackId id = 0; id < calls.size(); ++id) {
    const StackNode& node = profile.stacks[id];
    if (node.parent != kNone) calls[id] = calls[node.parent];
    for (const SourceFrame& frame : profile.locations[node.location].frames) {
      if (view.functions.key(frame.function) == key) calls[id] = &frame;
    }
  }
  std::map<std::string, int64_t> times;
  for (const Sample& sample : view.samples) {
    if (calls[sample.stack] == nullptr) continue;
    const Function& leaf = analysis::physical_function(profile, sample.stack);
    const bool is_wait = sample.state == SampleState::waiting;
    if (leaf.marker == Marker::runnable ||
        (is_wait && may_be_lock(analysis::wait_kind(profile, sample.stack))))
      continue;
    const SourceFrame& call = *calls[sample.stack];
    times[(is_wait ? "in " + leaf.name : "on a CPU") +
          (call.line == 0 ? "" : " at " + place_text(view.functions, call))] += sample.value;
  }
  const auto heaviest = analysis::heaviest_first(times, 1);
  if (heaviest.empty() || heaviest[0].second < waits.ns / (kNotableOneIn * kNotableOneIn))
    return std::nullopt;
  return fmt::format("this function also spent {} {}", format_duration(heaviest[0].second),
                     heaviest[0].first);
}

void print_lock_lines(const ViewContext& view, const std::vector<LockWaits>& lines) {
  Table table{.heading = {{"Share", "Time"}, "Line that waits"}, .cut = Table::Cut::end};
  SourceLines source(view.options.source_dirs, view.profile.summary.start_unix_ns);
  const auto add_detail = [&](const std::optional<std::string>& text) {
    if (text) table.rows.push_back({.name = *text, .indent = "  "});
  };
  for (size_t index = 0; index < view.shown_rows(lines.size()); ++index) {
    const LockWaits& waits = lines[index];
    const std::string remark = waits.kind == WaitKind::possible_lock      ? " (perhaps not a lock)"
                               : waits.kind == WaitKind::interpreter_lock ? " (the interpreter's lock)"
                                                                          : "";
    table.rows.push_back({.figures = {view.percent(waits.ns), view.amount(waits.ns)},
                          .name = lock_line_text(view, waits) + remark,
                          .style = Style::bold});
    if (index >= kExplainedLockLines) continue;
    add_detail(source.text(waits.line().file, waits.line().line));
    if (waits.kind == WaitKind::lock) add_detail(other_time_in(view, waits));
  }
  view.print(table, lines.size());
}

// Leaf first, without the lock's implementation but for its entry. It has one more than is shown, if there
// are more.
std::vector<const SourceFrame*> lock_path(const ViewContext& view, const LockWaits& waits, uint32_t depth) {
  const analysis::LockFrames& frames = waits.frames;
  const auto inner = std::span(frames.all).first(frames.caller);
  std::vector<const SourceFrame*> path = analysis::frames_of(view.profile, waits.stack, view.fold);
  const auto outer = std::ranges::find_if(path, [&](const SourceFrame* frame) {
    return std::count(inner.begin(), inner.end(), frame) == 0 || (frames.entry != 0 && frame == inner.back());
  });
  path.erase(path.begin(), outer);
  if (depth != 0 && path.size() > depth) path.resize(depth + 1);
  return path;
}

void print_lock_paths(const ViewContext& view, const std::vector<LockWaits>& all) {
  const uint32_t depth = view.options.depth.value_or(kDefaultLockPathDepth);
  // Stacks that differ only in addresses within a line would look alike.
  const std::vector<LockWaits> paths = merged_lock_waits(all, [&](const LockWaits& waits) {
    std::vector<std::pair<analysis::Key, uint32_t>> places = {
        {view.functions.key(waits.frames.all[0]->function), 0}};
    for (const SourceFrame* frame : lock_path(view, waits, depth))
      places.emplace_back(view.functions.key(frame->function), frame->line);
    return places;
  });
  Table table{.heading = {{"Share", "Time"}, "Lock wait, then its callers", "Place"}};
  for (const LockWaits& waits : std::span(paths).first(view.shown_rows(paths.size()))) {
    table.rows.push_back({.figures = {view.percent(waits.ns), view.amount(waits.ns)},
                          .name = analysis::physical_function(view.profile, waits.stack).name,
                          .style = Style::bold});
    const std::vector<const SourceFrame*> path = lock_path(view, waits, depth);
    for (const SourceFrame* frame : path) {
      table.rows.push_back({.name = view.name(view.functions.key(frame->function)),
                            .note = place_text(view.functions, *frame),
                            .indent = "  ",
                            .is_function = true});
    }
    if (depth != 0 && path.size() > depth) table.rows.back() = {.name = "...", .indent = "  "};
  }
  view.print(table, paths.size());
}

}  // namespace

void print_locks(const ViewContext& view) {
  SortedWaits waits(view);
  view.printer.blank_line();
  view.printer.paragraph(lock_totals(view, waits));
  if (waits.locks.empty()) return;
  print_lock_lines(view, lock_waits_by_line(view, waits.locks));
  print_lock_paths(view, waits.locks);
}

std::string lock_notice(const ViewContext& view) {
  if (view.metric.extent != Extent::interval) return "";
  SortedWaits waits(view);
  const int64_t busy_ns = view.tree.whole - waits.idle_ns - waits.ns[WaitKind::possible_lock];
  if (waits.lock_ns < std::max(kLeastNotableLockNs, busy_ns / kNotableOneIn)) return "";
  const LockWaits worst = lock_waits_by_line(view, waits.locks).front();
  return fmt::format("Threads waited {} for locks: {} in {}{}.", format_duration(waits.lock_ns),
                     format_duration(worst.ns), lock_line_text(view, worst),
                     worst.kind == WaitKind::interpreter_lock ? ", for the interpreter's lock" : "");
}

}  // namespace prof::views
