#include "collector/recording/mapping_history.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace prof::recording {
namespace {

// More unloads than a loop of dlopen and dlclose makes between two drains.
constexpr size_t kMaxEpochs = 4096;
// The kernel's default limit is 65,530 mappings of all kinds, and a library takes four.
constexpr size_t kMaxCodeMappings = 16'384;
// A few may be missing only because they are being written to.
constexpr size_t kVanishedWorthDropping = 64;

}  // namespace

void MappingHistory::load(const unwinding::CodeMapping& mapping) {
  if (latest().mappings().size() >= kMaxCodeMappings) return;
  for (auto epoch = epochs_.rbegin(); epoch != epochs_.rend(); ++epoch) {
    epoch->space.add(mapping);
    if (epoch->began_by_unloading(mapping.start, mapping.end)) break;
  }
}

void MappingHistory::unload(int64_t time_ns, RuntimeAddress start, RuntimeAddress end) {
  Epoch next{time_ns, start, end, latest()};
  next.space.remove(start, end);
  begin(std::move(next));
}

void MappingHistory::drop_vanished_code(int64_t time_ns, std::span<const MapsEntry> present) {
  size_t generated = 0;
  size_t vanished = 0;
  std::vector<std::pair<RuntimeAddress, RuntimeAddress>> runs;  // of those that have vanished
  bool in_run = false;
  for (const unwinding::CodeMapping& mapping : latest().mappings()) {
    const auto next = std::ranges::upper_bound(present, mapping.start.value, {}, &MapsEntry::end);
    const bool is_generated = mapping.kind == unwinding::CodeKind::generated;
    const bool has_vanished = is_generated && (next == present.end() || next->start >= mapping.end.value);
    generated += is_generated ? 1 : 0;
    vanished += has_vanished ? 1 : 0;
    if (has_vanished && !in_run) runs.emplace_back(mapping.start, mapping.end);
    if (has_vanished) runs.back().second = mapping.end;
    in_run = has_vanished;
  }
  // An empty list is from a process that could not be read.
  if (present.empty() || vanished < kVanishedWorthDropping) return;
  if (2 * vanished < generated && latest().mappings().size() < kMaxCodeMappings) return;
  Epoch next{.from_ns = time_ns, .space = latest()};
  for (const auto& [start, end] : runs) next.space.remove(start, end);
  begin(std::move(next));
}

void MappingHistory::begin(Epoch epoch) {
  epoch.from_ns = std::max(epoch.from_ns, epochs_.back().from_ns);
  epochs_.push_back(std::move(epoch));
  if (epochs_.size() > kMaxEpochs) epochs_.pop_front();
}

const unwinding::AddressSpace& MappingHistory::at(int64_t time_ns) const {
  const auto later = std::partition_point(epochs_.begin() + 1, epochs_.end(),
                                          [&](const Epoch& epoch) { return epoch.from_ns <= time_ns; });
  return std::prev(later)->space;
}

bool MappingHistory::unloaded_since(int64_t time_ns, RuntimeAddress start, RuntimeAddress end) const {
  for (auto epoch = epochs_.rbegin(); epoch != epochs_.rend() && epoch->from_ns >= time_ns; ++epoch) {
    if (epoch->began_by_unloading(start, end)) return true;
  }
  return false;
}

void MappingHistory::forget_before(int64_t time_ns) {
  while (epochs_.size() > 1 && epochs_[1].from_ns <= time_ns) epochs_.pop_front();
}

}  // namespace prof::recording
