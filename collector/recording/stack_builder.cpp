#include "collector/recording/stack_builder.h"

#include <sys/uio.h>

#include <algorithm>
#include <set>

#include "collector/capture/process_files.h"
#include "collector/capture/region_reader.h"
#include "collector/capture/system_clocks.h"

namespace prof {
namespace {

// Readings of /proc/PID/maps that explain nothing take at most this fraction of the time.
constexpr int64_t kFruitlessReadingShare = 200;
// A forked child asks for its parent's mappings when it first runs, which may be a while after the fork.
constexpr int64_t kForkDelayNs = kSecondNs;

ProcessMaps read_maps_of(const RecordedProcess& process) {
  return parse_process_maps(read_process_file(process.proc_id, "maps"), process.region->region().inode());
}

bool can_read_maps_of(const RecordedProcess& process) { return process.proc_id != 0 && !process.gone; }

// Only a fork that is yet to be seen needs the mappings of a time that has been drained.
void forget_old_mappings(RegionReader& region, int64_t drained_ns) {
  const auto is_starting = [](const auto& entry) { return !entry.second.state; };
  const bool forking = region.expects_fork() || std::ranges::any_of(region.processes(), is_starting);
  for (const auto& [number, process] : region.processes()) {
    if (!process.state) continue;
    MappingHistory& mappings = state_of(process).mappings;
    mappings.forget_before(forking ? drained_ns - kForkDelayNs : drained_ns);
    if (process.retired && !forking) mappings = MappingHistory();
  }
}

}  // namespace

StackBuilder::StackBuilder(ProfileWriter& writer, Symbolizer& symbolizer, ModuleCatalog& modules,
                           bool check_unwinding, std::function<void(RecordedProcess&)> catch_up)
    : writer_(writer), symbolizer_(symbolizer), modules_(modules), catch_up_(std::move(catch_up)) {
  options_.read_code = [this](RuntimeAddress address, std::span<std::byte> buffer) {
    const iovec local{buffer.data(), buffer.size()};
    const iovec remote{reinterpret_cast<void*>(address.value), buffer.size()};
    return static_cast<size_t>(
        std::max<ssize_t>(0, process_vm_readv(unwound_pid_, &local, 1, &remote, 1, 0)));
  };
  if (check_unwinding) {
    checker_ = std::make_unique<UnwindChecker>([this](uint32_t tag) { return modules_.name_of(tag); });
  }
}

StackId StackBuilder::build(RecordedProcess& process, const Snapshot& snapshot, int64_t time_ns,
                            StackMemo& memo) {
  const MappingHistory& mappings = state_of(process).mappings;
  unwound_pid_ = process.gone ? 0 : process.proc_id;
  options_.step_through_unmapped = false;
  unwinder_.unwind(mappings.at(time_ns), snapshot, options_, memo.calls);
  size_t reused = memo.calls.reused;
  if (memo.calls.truncation == Truncation::unmapped_code) {
    refresh_mappings(process, time_ns, memo.calls.unmapped_address);
    options_.step_through_unmapped = true;
    unwinder_.unwind(mappings.at(time_ns), snapshot, options_, memo.calls);
    reused = std::min(reused, memo.calls.reused);
  }
  if (checker_) checker_->check(mappings.at(time_ns), snapshot, memo.calls);
  return intern(process, time_ns, reused, memo);
}

void StackBuilder::refresh_mappings(RecordedProcess& process, int64_t sample_ns, RuntimeAddress wanted) {
  ProcessState& state = state_of(process);
  const int64_t read_ns = monotonic_now_ns();
  if (process.gone || state.maps_read_ns > sample_ns || read_ns < state.next_maps_read_ns) return;
  state.maps_read_ns = read_ns;
  const int64_t cpu_before_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const ProcessMaps maps = can_read_maps_of(process) ? read_maps_of(process) : ProcessMaps{};
  // Other code may have taken the place of what the sample ran. If so, the events say it by now.
  catch_up_(process);
  apply_maps(process, maps, read_ns);
  if (state.mappings.at(sample_ns).find(wanted) == nullptr) {
    state.next_maps_read_ns =
        read_ns + (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns) * kFruitlessReadingShare;
  }
}

void StackBuilder::apply_maps(RecordedProcess& process, const ProcessMaps& maps, int64_t read_ns) {
  if (!maps.holds_region) return;
  ProcessState& state = state_of(process);
  for (const MapsEntry& entry : maps.code) {
    if (entry.is_jitdump()) {
      if (!state.jitdump_inodes.insert(entry.inode).second) continue;
      if (Descriptor file = open_mapped_file(process.proc_id, entry)) {
        symbolizer_.add_jitdump(jit_of(process), std::move(file));
      }
      continue;
    }
    const CodeMapping* known = state.mappings.latest().find({entry.start});
    if (known != nullptr && (known->module || known->end.value >= entry.end)) continue;
    if (state.mappings.unloaded_since(read_ns, {entry.start}, {entry.end})) continue;
    state.mappings.load(modules_.map(process.proc_id, entry));
  }
}

void StackBuilder::look_for_jitdump(RecordedProcess& process) {
  const ProcessState& state = state_of(process);
  if (state.jit == kNone || !state.jitdump_inodes.empty() || !can_read_maps_of(process)) return;
  ProcessMaps maps = read_maps_of(process);
  std::erase_if(maps.code, [](const MapsEntry& entry) { return !entry.is_jitdump(); });
  apply_maps(process, maps, monotonic_now_ns());
}

StackId StackBuilder::intern(RecordedProcess& process, int64_t time_ns, size_t reused, StackMemo& memo) {
  const bool truncated = memo.calls.truncation != Truncation::none;
  if (truncated != std::exchange(memo.truncated, truncated)) reused = 0;
  memo.nodes.resize(std::min(reused, memo.nodes.size()));

  StackId stack = kNone;
  if (!memo.nodes.empty()) {
    stack = memo.nodes.back();
  } else if (truncated) {
    stack = extend(kNone, Marker::truncated);
  }
  // An address in generated code may get another name at any time, so the memo ends there.
  bool memorable = true;
  for (size_t i = memo.nodes.size(); i < memo.calls.frames.size(); ++i) {
    const UnwoundFrame& frame = memo.calls.frames[i];
    if (frame.kind != CodeKind::file) {
      memorable = false;
      stack = extend(stack, symbolizer_.locate_jit(jit_of(process), {frame.address}, time_ns));
    } else if (CatalogModule& module = modules_.module(frame.tag); !module.is_profiler) {
      if (!module.is_with_symbolizer) hand_to_symbolizer(module);
      stack = extend(stack, symbolizer_.locate(module.id, {frame.address - module.bias}));
    }
    if (memorable) memo.nodes.push_back(stack);
  }
  return stack != kNone ? stack : extend(kNone, Marker::profiler);
}

void StackBuilder::hand_to_symbolizer(CatalogModule& module) {
  Descriptor file = module.file != nullptr ? module.file->file().duplicate() : Descriptor();
  if (module.id == kNone) {
    module.id = symbolizer_.add_module(module.path, module.build_id, std::move(file));
  } else {
    symbolizer_.reopen_module(module.id, std::move(file));
  }
  module.is_with_symbolizer = true;
}

void StackBuilder::close_unmapped_files(const Recorder& recorder, int64_t drained_ns) {
  std::set<RegionReader*> regions;
  for (const RecordedProcess* process : recorder.processes()) regions.insert(process->region);
  for (RegionReader* region : regions) forget_old_mappings(*region, drained_ns);
  for (const ModuleId module : modules_.close_unused()) symbolizer_.close_module(module);
}

StackId StackBuilder::extend(StackId parent, Marker marker, const std::string& detail) {
  return extend(parent, symbolizer_.locate_marker(marker, detail));
}

StackId StackBuilder::extend(StackId parent, LocationId location) {
  const StackTable::Entry entry = table_.intern({parent, location});
  if (entry.is_new) writer_.append(StackNode{parent, location});
  return entry.id;
}

ModuleId StackBuilder::jit_of(RecordedProcess& process) {
  ModuleId& jit = state_of(process).jit;
  if (jit == kNone) {
    const int64_t start_unix_ns = read_clock_ns(CLOCK_REALTIME) - (monotonic_now_ns() - process.start_ns);
    jit = symbolizer_.add_jit({process.pid, process.uid, start_unix_ns, process.outer_pid});
  }
  return jit;
}

}  // namespace prof
