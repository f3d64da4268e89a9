#include "collector/recording/output/history.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "collector/profile/file/framing.h"

namespace prof::recording {
namespace {

// An estimate, without the command.
constexpr size_t kBytesOfTotals = 1024;

Chunk decode(std::string_view frame) {
  MemoryBudget unlimited(SIZE_MAX);
  return decode_chunk(take_framed_chunk(frame).value_or(""), unlimited);
}

// The threads that have blocks, in processes that lasted until `from_ns`.
std::unordered_set<ThreadId> find_heap_owners(const std::vector<std::string_view>& frames, int64_t from_ns) {
  std::unordered_map<ProcessId, int64_t> process_ends;
  std::unordered_map<ThreadId, ProcessId> processes;
  std::unordered_set<ThreadId> owners;
  for (const std::string_view frame : frames) {
    const Chunk rows = decode(frame);
    for (const auto& [id, process] : rows.processes) process_ends[id] = process.end_ns;
    for (const auto& [id, thread] : rows.threads) processes[id] = thread.process;
    for (const HeapChange& change : rows.heap) owners.insert(change.thread);
  }
  std::erase_if(owners, [&](ThreadId thread) { return process_ends[processes[thread]] < from_ns; });
  return owners;
}

// Gives the CPU time of the samples that it drops, of those later than `counted_from_ns`.
int64_t drop_rows_before(Chunk& rows, int64_t from_ns, int64_t counted_from_ns,
                         const std::unordered_set<ThreadId>& heap_owners) {
  int64_t cpu_ns = 0;
  std::erase_if(rows.samples, [&](const Sample& sample) {
    if (sample.time_ns >= from_ns) return false;
    if (on_cpu(sample.state) && sample.time_ns > counted_from_ns) cpu_ns += sample.value;
    return true;
  });
  for (Sample& sample : rows.samples) {
    if (sample.metric == kWallMetric) sample.value = std::min(sample.value, sample.time_ns - from_ns);
  }
  // Whatever ran later has a later row too.
  const auto has_ended = [&](const auto& row) { return row.second.end_ns < from_ns; };
  std::erase_if(rows.processes, has_ended);
  std::erase_if(rows.threads,
                [&](const auto& row) { return has_ended(row) && !heap_owners.contains(row.first); });
  // Earlier changes make up the heap that the segment starts with.
  std::erase_if(rows.heap, [&](const HeapChange& change) { return !heap_owners.contains(change.thread); });
  for (HeapChange& change : rows.heap) {
    if (change.time_ns < from_ns) change.allocated = 0;
  }
  std::erase_if(rows.resident, [&](const ResidentMemory& reading) { return reading.time_ns < from_ns; });
  std::erase_if(rows.spans, [&](const Span& span) { return span.end_ns < from_ns; });
  return cpu_ns;
}

}  // namespace

void History::begin_generation(Generation generation, int64_t time_ns) {
  generations_.push_back({generation, time_ns, time_ns});
}

void History::add(const Batch& batch) {
  const auto stored =
      std::ranges::find(generations_.rbegin(), generations_.rend(), batch.generation, &Stored::generation);
  if (stored == generations_.rend()) return;
  const std::string message = encode_chunk(batch.rows);
  if (message.empty() && !batch.totals) return;
  const Entry& entry = stored->entries.emplace_back(Entry{frame_chunk(message), batch.totals, batch.time_ns});
  size_t bytes = sizeof entry + entry.rows.size();
  if (batch.totals) {
    stored->end_ns = batch.time_ns;
    bytes += kBytesOfTotals;
    for (const std::string& word : batch.totals->summary.command) bytes += sizeof(std::string) + word.size();
  }
  stored->has_heap = stored->has_heap || !batch.rows.heap.empty();
  stored->bytes += bytes;
  bytes_ += bytes;
  while (generations_.size() > 1 &&
         (bytes_ - generations_.front().bytes >= limits_.bytes ||
          generations_.back().end_ns - generations_.front().end_ns >= limits_.span_ns)) {
    bytes_ -= generations_.front().bytes;
    generations_.pop_front();
  }
}

void History::clear() {
  generations_.clear();
  bytes_ = 0;
}

std::optional<int64_t> History::start_ns() const {
  return generations_.empty() ? std::nullopt : std::optional(generations_.front().start_ns);
}

void History::replay(int64_t from_ns, const std::function<void(const Batch&)>& take) const {
  for (const Stored& stored : generations_) {
    if (stored.end_ns < from_ns && &stored != &generations_.back()) continue;
    Totals before;  // from_ns
    int64_t counted_ns = stored.start_ns;
    std::vector<std::string_view> frames;
    if (stored.has_heap && stored.start_ns < from_ns) {
      for (const Entry& entry : stored.entries) frames.push_back(entry.rows);
    }
    const std::unordered_set<ThreadId> heap_owners = find_heap_owners(frames, from_ns);
    for (const Entry& entry : stored.entries) {
      Batch batch{stored.generation, decode(entry.rows), std::nullopt, entry.time_ns};
      if (stored.start_ns < from_ns)
        before.summary.cpu_ns += drop_rows_before(batch.rows, from_ns, counted_ns, heap_owners);
      if (entry.totals) {
        if (entry.time_ns < from_ns) {
          before = *entry.totals;
          counted_ns = entry.time_ns;
        }
        batch.totals = entry.totals->since(before);
      }
      take(batch);
    }
  }
}

}  // namespace prof::recording
