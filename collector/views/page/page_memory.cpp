#include "collector/views/page/page_memory.h"

#include <algorithm>
#include <tuple>

namespace prof::views {
namespace {

struct PageChange {
  int64_t time_ns = 0;
  ThreadId thread = kNone;
  analysis::NodeId node = kNone;
  LabelSetId labels = kNone;
  uint32_t kind = kNone;  // a size and an interval
  int64_t allocated = 0;
  int64_t live = 0;

  auto key() const { return std::tie(time_ns, thread, node, labels, kind); }
};

// What each generation restates then cancels out.
void merge_equal_changes(std::vector<PageChange>& changes) {
  std::ranges::sort(changes, {}, &PageChange::key);
  std::vector<PageChange> merged;
  for (const PageChange& change : changes) {
    if (merged.empty() || merged.back().key() != change.key()) {
      merged.push_back(change);
    } else {
      merged.back().allocated += change.allocated;
      merged.back().live += change.live;
    }
  }
  std::erase_if(merged, [](const PageChange& change) { return change.allocated == 0 && change.live == 0; });
  changes = std::move(merged);
}

std::vector<analysis::HeapLevel> resident_levels(const Profile& profile, const std::vector<int64_t>& ends) {
  std::vector<analysis::HeapLevel> levels;
  std::vector<bool> was_read(ends.size());
  for (const auto& [time_ns, process, bytes] : profile.resident) {
    levels.push_back({std::min(time_ns, ends[process]), process, static_cast<double>(bytes)});
    was_read[process] = true;
  }
  for (ProcessId process = 0; process < ends.size(); ++process) {
    if (was_read[process]) levels.push_back({ends[process] + 1, process, 0});
  }
  std::ranges::stable_sort(levels, {}, &analysis::HeapLevel::time_ns);
  return levels;
}

// The rows must be in order of time.
void write_time_steps(ColumnWriter& columns, const auto& rows) {
  int64_t previous_ns = 0;
  columns.amounts(rows, [&](const auto& row) {
    const int64_t time_ns = std::max<int64_t>(row.time_ns, 0);
    return time_ns - std::exchange(previous_ns, time_ns);
  });
}

void write_levels(ColumnWriter& columns, std::vector<analysis::HeapLevel> levels,
                  const std::vector<bool>& selected) {
  std::erase_if(levels, [&](const analysis::HeapLevel& level) { return !selected[level.process]; });
  write_time_steps(columns, levels);
  columns.indexes(levels, [](const auto& level) { return level.process; });
  columns.amounts(levels,
                  [](const auto& level) { return static_cast<int64_t>(std::min(level.bytes, 0x1p62)); });
}

}  // namespace

PageMemory::PageMemory(const Profile& profile, const analysis::Selection& selection)
    : profile_(profile),
      range_(analysis::SampleFilter(profile, selection).range()),
      selected_(analysis::selected_processes(profile, selection)),
      changes_(analysis::plain_heap_changes(profile, selection)) {
  std::erase_if(changes_, [&](const HeapChange& change) { return change.time_ns > range_.end_ns; });
  for (HeapChange& change : changes_) {
    if (change.time_ns > range_.start_ns) break;
    change.time_ns = range_.start_ns;
    change.allocated = 0;
  }
}

std::vector<Sample> PageMemory::stacks() const {
  std::vector<Sample> samples;
  std::vector<bool> is_listed(profile_.stacks.size());
  for (const HeapChange& change : changes_) {
    if (!is_listed[change.stack]) samples.push_back({.stack = change.stack});
    is_listed[change.stack] = true;
  }
  return samples;
}

void PageMemory::write(JsonWriter& json, ColumnWriter& columns, const PageTree& tree) const {
  json.key("exportedRange").begin_object();
  if (range_.start_ns != INT64_MIN) json.field("fromNs", range_.start_ns);
  if (range_.end_ns != INT64_MAX) json.field("toNs", range_.end_ns);
  json.end_object();

  const std::vector<int64_t> ends = analysis::last_moments(profile_);
  columns.amounts(profile_.processes, [](const Process& process) { return process.start_ns; });
  columns.amounts(ends, std::identity());
  columns.indexes(profile_.processes, [](const Process& process) { return process.ending; });
  columns.indexes(profile_.processes, [](const Process& process) { return process.run; });
  write_levels(columns, analysis::heap_levels(profile_), selected_);
  write_levels(columns, resident_levels(profile_, ends), selected_);

  Interner<std::pair<uint64_t, uint32_t>> kinds;
  std::vector<PageChange> rows;
  rows.reserve(changes_.size());
  for (const HeapChange& change : changes_) {
    rows.push_back({change.time_ns, change.thread, tree.whole.node_of[change.stack], change.labels,
                    kinds.id({change.size, change.interval}), change.allocated, change.live});
  }
  merge_equal_changes(rows);
  json.key("blockSizes").array(kinds.values(), [](const auto& kind) { return kind.first; });
  json.key("blockChances").array(kinds.values(), [](const auto& kind) {
    return sampling_chance(kind.first, kind.second);
  });
  // Rows with one origin hold blocks that only their number tells apart.
  Interner<std::tuple<ThreadId, analysis::NodeId, LabelSetId, uint32_t>> origins;
  write_time_steps(columns, rows);
  columns.indexes(rows, [&](const PageChange& row) {
    return origins.id({row.thread, row.node, row.labels, row.kind});
  });
  columns.amounts(rows, [](const PageChange& row) { return row.allocated; });
  columns.amounts(rows, [](const PageChange& row) { return row.live; });
  columns.amounts(rows, [](const PageChange& row) { return -row.live; });
  columns.indexes(origins.values(), [](const auto& origin) { return std::get<0>(origin); });
  columns.indexes(origins.values(), [](const auto& origin) { return std::get<1>(origin); });
  columns.indexes(origins.values(), [](const auto& origin) { return std::get<2>(origin); });
  columns.indexes(origins.values(), [](const auto& origin) { return std::get<3>(origin); });
}

}  // namespace prof::views
