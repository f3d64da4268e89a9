#include "collector/profile/segment_joiner.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/units.h"
#include "collector/profile/file/schema.h"
#include "collector/profile/summary_sum.h"

namespace prof::inline profile {
namespace {

// Times are rounded to microseconds, and a smaller gap or overlap holds no sample to speak of.
constexpr int64_t kSeamNs = 100'000;
constexpr int64_t kRowRoundingNs = 2'000;
// A day of segments may each give one warning with figures of its own.
constexpr size_t kMostWarningsOfAKind = 3;

// A thread that has ended is in every later segment in which blocks of its are live, and a process in the one
// in which its status was learnt.
bool ended_earlier(const Thread& thread) { return thread.end_ns <= 0; }
bool ended_earlier(const Process& process) { return process.end_ns <= 0 && process.wait_status; }

// What lies between the stretches, which must be in order.
std::vector<Stretch> complement(const std::vector<Stretch>& stretches, int64_t duration_ns) {
  std::vector<Stretch> rest;
  int64_t reached_ns = 0;
  for (const Stretch& stretch : stretches) {
    if (stretch.start_ns > reached_ns + kSeamNs) rest.push_back({reached_ns, stretch.start_ns});
    reached_ns = std::max(reached_ns, stretch.end_ns);
  }
  if (duration_ns > reached_ns + kSeamNs) rest.push_back({reached_ns, duration_ns});
  return rest;
}

}  // namespace

std::optional<SegmentJoiner::Place> SegmentJoiner::add(Activity segment, const std::string& name) {
  const Summary& summary = segment.summary;
  const int64_t duration_ns = summary.duration_ns;
  Place place{covered_.empty() ? 0 : summary.start_unix_ns - joined_.summary.start_unix_ns};
  if (place.start_ns > schema::kLongestNs)
    throw Error(name + " starts decades after the rest of its recording");
  std::vector<Stretch> stretches = complement(summary.gaps, duration_ns);
  if (stretches.empty()) stretches.push_back({0, duration_ns});
  for (Stretch& stretch : stretches) stretch = shifted(stretch, place.start_ns);
  if (is_repeat(stretches, name)) return std::nullopt;

  for (const Stretch& stretch : stretches) {
    if (summary.wall) add_checked(wall_ns_, stretch.end_ns - stretch.start_ns);
  }
  lacks_wall_ |= !summary.wall;
  // A segment that was cut short lacks the last rows of its threads.
  const int64_t complete_ns = place.start_ns + (summary.finished ? duration_ns : 0);
  add_summary(std::move(segment.summary));
  for (const Stretch& stretch : stretches) covered_.emplace_back(stretch, name);
  joined_.summary.duration_ns = std::max(joined_.summary.duration_ns, place.start_ns + duration_ns);
  const std::vector<ProcessId> processes = add_processes(std::move(segment.processes), place.start_ns);
  place.threads = add_threads(std::move(segment.threads), processes, place.start_ns);
  for (const ResidentMemory& reading : segment.resident)
    joined_.resident.push_back({reading.time_ns + place.start_ns, processes[reading.process], reading.bytes});
  rows_complete_ns_ = complete_ns;
  // A span is whole in the segment in which it ends.
  for (Span& span : segment.spans) {
    span.thread = place.threads[span.thread];
    joined_.spans.push_back(shifted(std::move(span), place.start_ns));
  }
  return place;
}

bool SegmentJoiner::is_repeat(const std::vector<Stretch>& stretches, const std::string& name) const {
  int64_t new_ns = 0;
  int64_t repeated_ns = 0;
  const std::string* overlapped = nullptr;
  for (const Stretch& stretch : stretches) {
    new_ns += stretch.end_ns - stretch.start_ns;
    for (const auto& [earlier, earlier_name] : covered_) {
      const int64_t both_ns =
          std::min(stretch.end_ns, earlier.end_ns) - std::max(stretch.start_ns, earlier.start_ns);
      if (both_ns <= kSeamNs && stretch != earlier) continue;
      repeated_ns += both_ns;
      overlapped = &earlier_name;
    }
  }
  if (overlapped == nullptr) return false;
  if (new_ns - repeated_ns <= kSeamNs) return true;
  throw Error(
      fmt::format("{} and {} are of one recording and overlap by {}, which would count twice: leave one out",
                  *overlapped, name, format_duration(repeated_ns)));
}

void SegmentJoiner::add_summary(Summary summary) {
  Summary& sum = joined_.summary;
  std::erase_if(summary.warnings, [&](const std::string& warning) {
    if (std::ranges::count(sum.warnings, warning) > 0) return true;
    std::string kind = warning;
    std::erase_if(kind, [](char c) { return (c >= '0' && c <= '9') || c == ',' || c == '.'; });
    const bool dropped = ++warning_counts_[kind] > kMostWarningsOfAKind && !covered_.empty();
    dropped_warnings_ += dropped ? 1 : 0;
    return dropped;
  });
  if (covered_.empty()) {
    sum = std::move(summary);
    return;
  }
  add_counts(sum, summary, ThreadsOfSummaries::same);
  sum.wall |= summary.wall;
  if (sum.command.empty()) sum.command = summary.command;
}

// `namesakes` are the rows of earlier segments that have its pid or tid, which may have been used again. One
// goes on only if it lasted as long as it was recorded. Takes it out, so that no second row continues it.
template <class Row, class Key>
uint32_t SegmentJoiner::take_continued(const Row& row, std::multimap<Key, uint32_t>& namesakes,
                                       const Key& key, const std::vector<Row>& joined,
                                       int64_t start_ns) const {
  for (auto [entry, end] = namesakes.equal_range(key); entry != end; ++entry) {
    const Row& earlier = joined[entry->second];
    // A thread that starts during a segment's last drain is in that segment, though it starts after its end.
    const bool is_same = row.start_ns <= 0
                             ? earlier.start_ns <= start_ns + kSeamNs
                             : std::abs(earlier.start_ns - start_ns - row.start_ns) <= kRowRoundingNs;
    if (is_same && (ended_earlier(row) || earlier.end_ns >= std::min(rows_complete_ns_, start_ns) - kSeamNs))
      return namesakes.extract(entry).mapped();
  }
  return kNone;
}

std::vector<ProcessId> SegmentJoiner::add_processes(std::vector<Process> processes, int64_t start_ns) {
  const auto key_of = [](const Process& process) {
    return std::tuple(process.pid, process.path, process.arguments);
  };
  const size_t first_new = joined_.processes.size();
  std::vector<ProcessId> ids;
  for (Process& process : processes) {
    const ProcessId known =
        take_continued(process, process_ids_, key_of(process), joined_.processes, start_ns);
    const bool has_run = !ended_earlier(process);
    process = shifted(std::move(process), start_ns);
    ids.push_back(known != kNone ? known : static_cast<ProcessId>(joined_.processes.size()));
    if (known == kNone) {
      joined_.processes.push_back(std::move(process));
      continue;
    }
    Process& earlier = joined_.processes[known];
    if (has_run) earlier.end_ns = std::max(earlier.end_ns, process.end_ns);
    if (!process.title.empty()) earlier.title = std::move(process.title);
    earlier.ending = process.ending;
    earlier.wait_status = process.wait_status;
    if (process.memory != MemoryUse()) earlier.memory = process.memory;
  }
  for (const ProcessId id : ids) {
    Process& process = joined_.processes[id];
    if (id >= first_new && process.parent != kNone) process.parent = ids[process.parent];
    process_ids_.emplace(key_of(process), id);
  }
  return ids;
}

std::vector<ThreadId> SegmentJoiner::add_threads(std::vector<Thread> threads,
                                                 const std::vector<ProcessId>& process_ids,
                                                 int64_t start_ns) {
  const auto key_of = [](const Thread& thread) { return std::pair(thread.process, thread.tid); };
  std::vector<ThreadId> ids;
  for (Thread& thread : threads) {
    thread.process = process_ids[thread.process];
    const ThreadId known = take_continued(thread, thread_ids_, key_of(thread), joined_.threads, start_ns);
    const bool has_run = !ended_earlier(thread);
    thread = shifted(std::move(thread), start_ns);
    ids.push_back(known != kNone ? known : static_cast<ThreadId>(joined_.threads.size()));
    if (known == kNone) {
      joined_.threads.push_back(std::move(thread));
      continue;
    }
    Thread& earlier = joined_.threads[known];
    if (has_run) earlier.end_ns = std::max(earlier.end_ns, thread.end_ns);
    if (!thread.name.empty()) earlier.name = std::move(thread.name);
  }
  for (const ThreadId id : ids) thread_ids_.emplace(key_of(joined_.threads[id]), id);
  return ids;
}

Activity SegmentJoiner::finish() {
  Summary& summary = joined_.summary;
  std::vector<Stretch> stretches;
  stretches.reserve(covered_.size());
  for (const auto& [stretch, name] : covered_) stretches.push_back(stretch);
  std::ranges::sort(stretches, {}, &Stretch::start_ns);
  summary.gaps = complement(stretches, summary.duration_ns);
  if (summary.wall && lacks_wall_) {
    warn_once(summary, fmt::format("waiting time was recorded for only {} of {}; the rest has CPU time alone",
                                   format_duration(wall_ns_), format_duration(summary.duration_ns)));
  }
  if (dropped_warnings_ > 0) {
    warn_once(summary, "later segments have " +
                           format_count(dropped_warnings_, "more warning", "more warnings") + " like these");
  }
  return std::move(joined_);
}

}  // namespace prof::inline profile
