#include "collector/recording/mapping_history.h"

#include <algorithm>

namespace prof::recording {
namespace {

// More unloads than a loop of dlopen and dlclose makes between two drains.
constexpr size_t kMaxEpochs = 4096;
// The kernel's default limit is 65,530 mappings of all kinds, and a library takes four.
constexpr size_t kMaxCodeMappings = 16'384;

}  // namespace

void MappingHistory::load(const unwinding::CodeMapping& mapping) {
  if (latest().mappings().size() >= kMaxCodeMappings) return;
  for (auto epoch = epochs_.rbegin(); epoch != epochs_.rend(); ++epoch) {
    epoch->space.add(mapping);
    if (epoch->began_by_unloading(mapping.start, mapping.end)) break;
  }
}

void MappingHistory::unload(int64_t time_ns, RuntimeAddress start, RuntimeAddress end) {
  Epoch next{std::max(time_ns, epochs_.back().from_ns), start, end, latest()};
  next.space.remove(start, end);
  epochs_.push_back(std::move(next));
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
