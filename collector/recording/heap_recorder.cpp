#include "collector/recording/heap_recorder.h"

#include <algorithm>
#include <tuple>

#include "collector/base/clock.h"
#include "collector/base/interner.h"

namespace prof::recording {
namespace {

constexpr int64_t kRowTimeUnitNs = 1000;

// Steps within this time are summed. So is a drain at most.
int64_t summed_ns(int64_t age_ns) { return std::max(kMillisecondNs, age_ns / 1000); }

// How many of the steps lead up to the most live bytes, or 0 if that is before them.
size_t steps_to_peak(std::span<const HeapChange> steps) {
  size_t count = 0;
  double bytes = 0;
  double most = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const HeapChange& step = steps[index];
    bytes += step.live * static_cast<double>(step.size) / sampling_chance(step.size, step.interval);
    if (bytes <= most) continue;
    most = bytes;
    count = index + 1;
  }
  return count;
}

}  // namespace

void HeapRecorder::start_process(ProcessId process, std::shared_ptr<capture::FreeReader> frees) {
  if (!frees) return;
  const auto region = regions_.try_emplace(std::move(frees)).first;
  ++region->second.processes;
  processes_[process] = {region};
}

void HeapRecorder::end_process(ProcessId process) {
  const auto ended = processes_.extract(process);
  if (!ended) return;
  auto& [reader, region] = *ended.mapped().region;
  if (ended.mapped().blocks != 0) {
    reader->retire(std::erase_if(region.blocks, [&](const auto& entry) {
      if (entry.second.process == process) disown(entry.second);
      return entry.second.process == process;
    }));
  }
  if (--region.processes == 0) regions_.erase(ended.mapped().region);
}

void HeapRecorder::end_thread(ThreadId id, const Thread& row) {
  if (const auto owner = owners_.find(id); owner != owners_.end()) owner->second.ended = row;
}

void HeapRecorder::disown(const Block& block) {
  if (--owners_.at(block.origin.thread).blocks == 0) owners_.erase(block.origin.thread);
}

void HeapRecorder::add(ProcessId process, Allocation allocation) {
  if (const auto heap = processes_.find(process); heap != processes_.end())
    heap->second.region->second.allocations.emplace_back(process, std::move(allocation));
}

bool HeapRecorder::end_drain(int64_t now_ns) {
  for (auto& [reader, region] : regions_) replay(*reader, region, now_ns);
  bool has_changed = false;
  for (auto& [id, heap] : processes_) {
    has_changed = has_changed || !heap.steps.empty();
    write_steps(heap);
  }
  return has_changed;
}

// The queue's head gives allocations and frees one order, also where the clock may not be read.
void HeapRecorder::replay(capture::FreeReader& reader, Region& region, int64_t now_ns) {
  auto allocations = std::exchange(region.allocations, {});
  std::ranges::sort(allocations, {}, [](const auto& entry) {
    return std::pair(entry.second.block.frees_before, entry.second.block.serial);
  });
  std::vector<capture::FreedBlock> frees = std::exchange(region.early_frees, {});
  const size_t early = frees.size();
  reader.read_until(allocations.empty() ? 0 : allocations.back().second.block.frees_before, frees);

  uint64_t freed = 0;
  auto next = allocations.begin();
  const auto allocate_until = [&](uint64_t position) {
    for (; next != allocations.end() && next->second.block.frees_before <= position; ++next) {
      if (region.blocks.size() < reader.place_count()) allocate(region, next->first, std::move(next->second));
    }
  };
  for (size_t index = 0; index < frees.size(); ++index) {
    const auto [position, serial, time_ns] = frees[index];
    allocate_until(position);
    // A block that is still unknown a drain later has lost its sample, as to a damaged ring.
    if (free(region, serial, time_ns != 0 ? std::min(time_ns, now_ns) : now_ns) || index < early) {
      ++freed;
    } else {
      region.early_frees.push_back(frees[index]);
    }
  }
  allocate_until(UINT64_MAX);
  if (freed != 0) reader.retire(freed);
}

void HeapRecorder::allocate(Region& region, ProcessId process, Allocation allocation) {
  const HeapChange origin{.size = allocation.block.size,
                          .thread = allocation.thread,
                          .stack = allocation.stack,
                          .labels = allocation.labels,
                          .interval = static_cast<uint32_t>(allocation.block.interval)};
  const auto [entry, is_new] = region.blocks.try_emplace(
      allocation.block.serial, Block{origin, process, std::move(allocation.label_bytes)});
  if (!is_new) return;
  ++processes_.at(process).blocks;
  ++owners_[origin.thread].blocks;
  note_step(entry->second, allocation.time_ns, 1);
}

bool HeapRecorder::free(Region& region, uint64_t serial, int64_t time_ns) {
  const auto freed = region.blocks.extract(serial);
  if (!freed) return false;
  --processes_.at(freed.mapped().process).blocks;
  disown(freed.mapped());
  note_step(freed.mapped(), time_ns, -1);
  return true;
}

void HeapRecorder::note_step(const Block& block, int64_t time_ns, int32_t live) {
  if (!has_rows_ || time_ns > window_.until_ns) return;
  HeapChange& step = processes_.at(block.process).steps.emplace_back(block.origin);
  step.time_ns = window_.profile_time(time_ns);
  step.allocated = live > 0 ? 1 : 0;
  step.live = live;
}

// A sum ends at the highest point of its steps, so no peak is lost in one.
void HeapRecorder::write_steps(ProcessHeap& heap) {
  std::vector<HeapChange> steps = std::exchange(heap.steps, {});
  for (auto first = steps.begin(); first != steps.end();) {
    const int64_t end_ns = first->time_ns + summed_ns(first->time_ns);
    const auto end =
        std::find_if(first, steps.end(), [&](const HeapChange& step) { return step.time_ns >= end_ns; });
    const std::span summed(std::exchange(first, end), end);
    const size_t rising = steps_to_peak(summed);
    for (const std::span part : {summed.first(rising), summed.subspan(rising)}) {
      if (!part.empty()) write_sums(heap, part, part.back().time_ns);
    }
  }
}

void HeapRecorder::write_sums(ProcessHeap& heap, std::span<HeapChange> steps, int64_t time_ns,
                              bool restates) {
  // Changes of one time count together, so each sum gets its own.
  heap.written_ns = std::max(time_ns, heap.written_ns + kRowTimeUnitNs) / kRowTimeUnitNs * kRowTimeUnitNs;
  Interner<std::tuple<StackId, uint64_t, ThreadId, LabelSetId, uint32_t>> origins;
  std::vector<HeapChange> sums;
  for (const HeapChange& step : steps) {
    const auto [index, is_new] =
        origins.intern({step.stack, step.size, step.thread, step.labels, step.interval});
    if (is_new) {
      sums.push_back(step);
    } else {
      sums[index].allocated += step.allocated;
      sums[index].live += step.live;
    }
  }
  for (HeapChange& sum : sums) {
    sum.time_ns = heap.written_ns;
    sum.restates = std::exchange(restates, false);
    rows_.append(sum);
  }
}

std::vector<StackId> HeapRecorder::live_stacks() const {
  std::vector<StackId> stacks;
  for (const auto& [reader, region] : regions_) {
    for (const auto& [serial, block] : region.blocks) stacks.push_back(block.origin.stack);
  }
  return stacks;
}

void HeapRecorder::begin_generation(int64_t now_ns, bool has_rows, const NewIds& ids) {
  has_rows_ = has_rows;
  std::unordered_map<const std::string*, LabelSetId> labels;
  for (auto& [reader, region] : regions_) {
    for (auto& [serial, block] : region.blocks) {
      block.origin.stack = ids.stacks.at(block.origin.stack);
      if (!has_rows) continue;
      const auto [known, is_new] = labels.try_emplace(block.label_bytes.get(), kNone);
      if (is_new && block.label_bytes) known->second = ids.labels(*block.label_bytes);
      block.origin.labels = known->second;
      processes_.at(block.process).steps.emplace_back(block.origin).live = 1;
    }
  }
  if (!has_rows) return;
  for (const auto& [id, owner] : owners_) {
    if (owner.ended) ids.put_thread(id, *owner.ended);
  }
  for (auto& [id, heap] : processes_) {
    std::vector<HeapChange> steps = std::exchange(heap.steps, {});
    // Its last blocks may have gone while there were no rows.
    if (const ThreadId thread = ids.any_thread(id); steps.empty() && heap.written_ns >= 0 && thread != kNone)
      steps.push_back({.thread = thread});
    if (!steps.empty()) write_sums(heap, steps, window_.profile_time(now_ns), true);
  }
}

}  // namespace prof::recording
