#include "collector/recording/stack_builder.h"

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/base/proc.h"
#include "collector/base/text.h"
#include "collector/symbols/jit/jit_files.h"

namespace prof::recording {
namespace {

// Readings of /proc/PID/maps that do not find the unmapped address take at most 1/200 of the time.
constexpr int64_t kFruitlessReadingShare = 200;
// A forked child asks for its parent's mappings when it first runs, which may be a while after the fork.
constexpr int64_t kForkDelayNs = kSecondNs;

bool is_jitdump(const MapsEntry& entry) {
  return entry.path.ends_with(".dump") && base_name(entry.path).starts_with("jit-");
}

// Executable mappings and jitdumps. Empty without the process's region: its pid then belongs to another image
// or process.
std::vector<MapsEntry> read_code_mappings(const capture::CapturedProcess& process) {
  if (process.proc_id == 0 || process.gone) return {};
  bool holds_region = false;
  std::vector<MapsEntry> entries =
      parse_maps(read_process_file(process.proc_id, "maps"), [&](const MapsEntry& entry) {
        holds_region = holds_region || entry.is_memfd(process.region_inode);
        return entry.executable || is_jitdump(entry);
      });
  if (!holds_region) entries.clear();
  return entries;
}

}  // namespace

StackBuilder::StackBuilder(RowQueue& rows, symbols::Symbolizer& symbolizer, bool check_unwinding)
    : rows_(rows), symbolizer_(symbolizer) {
  if (check_unwinding) {
    checker_ =
        std::make_unique<unwinding::UnwindChecker>([this](uint32_t tag) { return modules_.name_of(tag); });
  }
}

void StackBuilder::start_process(ProcessId process, ProcessId forked_from, int64_t time_ns) {
  ProcessCode& code = processes_[process];
  if (!processes_.contains(forked_from)) return;
  code.mappings = MappingHistory(mappings(forked_from).at(time_ns));
  code.generated.registered() = processes_.at(forked_from).generated.registered();
  code.interpreters = processes_.at(forked_from).interpreters;
}

void StackBuilder::register_frames(ProcessId process, const capture::FramesRegistered& frames,
                                   int64_t time_ns) {
  unwinding::RegisteredFrames& registered = processes_.at(process).generated.registered();
  if (frames.bytes.empty()) return registered.withdraw(frames.key, time_ns);
  registered.add(unwinding::FrameTable::of_eh_frame(frames.bytes, frames.address), frames.key, time_ns);
}

void StackBuilder::end_process(ProcessId process) {
  ProcessCode& code = processes_.at(process);
  if (code.jit != kNone) symbolizer_.end_jit(code.jit);
  code.ended = true;
}

unwinding::CodeMapping StackBuilder::load(ProcessId process, pid_t proc_id,
                                          const capture::ModuleLoaded& module) {
  const unwinding::CodeMapping mapping = modules_.map(proc_id, module);
  // The file may have been opened through /proc before it was deleted.
  const unwinding::CodeMapping* known = mappings(process).latest().find(mapping.start);
  if (!mapping.module && known != nullptr && known->module && known->module->build_id() == module.build_id)
    return *known;
  mappings(process).load(mapping);
  return mapping;
}

void StackBuilder::add_interpreter(ProcessId process, uint32_t index,
                                   std::shared_ptr<interpreters::Interpreter> interpreter) {
  modules_.module(interpreter->file().mapping.tag).holds_interpreter = true;
  // The maps may have shown the file before the library reported it, with less about it.
  interpreters::Interpreters& known = processes_.at(process).interpreters;
  for (std::shared_ptr<interpreters::Interpreter>& other : known) {
    if (other && other->file().mapping.start == interpreter->file().mapping.start) other.reset();
  }
  known.at(index) = std::move(interpreter);
}

const unwinding::AddressSpace& StackBuilder::space_of(const StackSource& source) const {
  return processes_.at(source.process.id).mappings.at(source.time_ns);
}

unwinding::UnwindOptions StackBuilder::options_for(const StackSource& source, bool step_through_unmapped) {
  const pid_t pid = source.process.gone ? 0 : source.process.proc_id;
  const auto read_code = [pid](RuntimeAddress address, std::span<std::byte> buffer) {
    return static_cast<size_t>(std::max<ssize_t>(0, read_process_memory(pid, address.value, buffer)));
  };
  return {step_through_unmapped, read_code, &processes_.at(source.process.id).generated, source.time_ns};
}

void StackBuilder::unwind(unwinding::Unwinder& unwinder, const StackSource& source, StackMemo& memo) {
  unwinder.unwind(space_of(source), source.snapshot, options_for(source, false), memo.calls);
}

bool StackBuilder::wants_maps(const StackSource& source, const StackMemo& memo) const {
  if (memo.calls.truncation != unwinding::Truncation::unmapped_code || source.process.gone) return false;
  const ProcessCode& code = processes_.at(source.process.id);
  return code.maps_read_ns <= source.time_ns && monotonic_now_ns() >= code.next_maps_read_ns;
}

MapsReading StackBuilder::read_maps(const capture::CapturedProcess& process) {
  const int64_t now_ns = processes_.at(process.id).maps_read_ns = monotonic_now_ns();
  const int64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return {read_code_mappings(process), now_ns, cpu_ns};
}

std::vector<unwinding::CodeMapping> StackBuilder::apply_maps(const StackSource& source,
                                                             const MapsReading& maps, const StackMemo& memo) {
  const capture::CapturedProcess& process = source.process;
  ProcessCode& code = processes_.at(process.id);
  code.mappings.drop_vanished_code(maps.time_ns, maps.entries);
  std::vector<unwinding::CodeMapping> added;
  for (const MapsEntry& entry : maps.entries) {
    const unwinding::CodeMapping* known = code.mappings.latest().find({entry.start});
    const bool is_known = known != nullptr && (known->module || known->end.value >= entry.end);
    if (is_jitdump(entry)) {
      add_jitdump(process, entry);
    } else if (!is_known && !code.mappings.unloaded_since(maps.time_ns, {entry.start}, {entry.end})) {
      code.mappings.load(added.emplace_back(modules_.map(process.proc_id, entry)));
    }
  }
  if (space_of(source).find(memo.calls.unmapped_address) != nullptr) return added;
  const int64_t cost_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - maps.collector_cpu_ns;
  code.next_maps_read_ns = maps.time_ns + cost_ns * kFruitlessReadingShare;
  return added;
}

StackId StackBuilder::finish(unwinding::Unwinder& unwinder, const StackSource& source, StackMemo& memo) {
  size_t reused = memo.calls.reused;
  if (memo.calls.truncation == unwinding::Truncation::unmapped_code) {
    unwinder.unwind(space_of(source), source.snapshot, options_for(source, true), memo.calls);
    reused = std::min(reused, memo.calls.reused);
  }
  if (checker_) {
    const std::lock_guard lock(mutex_);
    checker_->check(space_of(source), source.snapshot, memo.calls);
  }
  memo.started = unwinding::count_started_frames(space_of(source), memo.calls);
  if (source.interpreted != nullptr) {
    interpreters::place_frames(interpreters_of(source.process.id), *source.interpreted, memo.calls,
                               memo.started, memo.interpreted);
  } else {
    memo.interpreted = {};
  }
  return intern(memo, reused, source.time_ns, [&] { return jit_of(source.process); });
}

StackId StackBuilder::intern_again(ProcessId process, int64_t time_ns, StackMemo& memo) {
  const ProcessCode& code = processes_.at(process);
  std::unordered_set<uint32_t> tags;
  for (const unwinding::CodeMapping& mapping : code.mappings.latest().mappings()) {
    if (mapping.kind == unwinding::CodeKind::file) tags.insert(mapping.tag);
  }
  // The symbolizer soon forgets generated code that other code has replaced.
  const bool is_recent = monotonic_now_ns() - time_ns < symbols::kLatestSampleNs;
  const auto may_be_gone = [&](const unwinding::UnwoundFrame& frame) {
    return frame.kind == unwinding::CodeKind::file ? !tags.contains(frame.tag) : !is_recent;
  };
  if (std::ranges::any_of(memo.calls.frames, may_be_gone)) return extend(kNone, Marker::truncated);
  return intern(memo, 0, time_ns, [&] { return code.jit; });
}

std::unordered_map<StackId, StackId> StackBuilder::begin_generation(symbols::Symbolizer::Task after_last_rows,
                                                                    const std::vector<StackId>& carried) {
  const StackTable old_table = std::exchange(table_, {});
  locations_.assign(locations_.size(), {});
  std::unordered_map<StackId, StackId> ids{{kNone, kNone}};
  std::vector<StackId> nodes;
  for (StackId node : carried) {
    for (; ids.try_emplace(node).second; node = old_table[node].parent) nodes.push_back(node);
  }
  std::ranges::sort(nodes);  // parents first
  Interner<LocationId> locations;
  for (const StackId node : nodes) locations.intern(old_table[node].location);
  const std::vector<LocationId> new_locations =
      symbolizer_.begin_generation(std::move(after_last_rows), locations.values());
  for (const StackId node : nodes)
    ids[node] =
        table_.id({ids[old_table[node].parent], new_locations[locations.id(old_table[node].location)]});
  queue_nodes_from(0);
  return ids;
}

void StackBuilder::add_jitdump(const capture::CapturedProcess& process, const MapsEntry& entry) {
  if (!processes_.at(process.id).jitdump_inodes.insert(entry.inode).second) return;
  Descriptor file = open_mapped_file(process.proc_id, entry);
  if (!file) return;
  processes_.at(process.id).generated.set_jitdump(file.duplicate());
  symbolizer_.add_jitdump(jit_of(process), std::move(file));
}

void StackBuilder::look_for_jitdump(const capture::CapturedProcess& process) {
  const ProcessCode& code = processes_.at(process.id);
  if (code.jit == kNone || !code.jitdump_inodes.empty()) return;
  for (const MapsEntry& entry : read_code_mappings(process)) {
    if (is_jitdump(entry)) add_jitdump(process, entry);
  }
}

[[gnu::always_inline]] inline StackBuilder::CachedLocation& StackBuilder::cached_location(uint64_t address,
                                                                                          uint32_t tag) {
  return locations_[((address + tag) * 0x9e3779b97f4a7c15) >> (64 - kLocationCacheBits)];
}

LocationId StackBuilder::locate(const interpreters::PlacedFrame& frame) {
  if (!frame.code) return symbolizer_.locate_marker(Marker::unread);
  const interpreters::Code& code = *frame.code;
  const uint64_t key = uint64_t{code.serial} << 32 | frame.line;
  CachedLocation& cached = cached_location(key, kNone);
  if (cached.address != key || cached.tag != kNone) {
    const Function function{.name = code.name, .file = code.file, .line = code.first_line};
    cached = {key, kNone, symbolizer_.locate_interpreted(frame.module, function, frame.line)};
  }
  return cached.location;
}

[[gnu::always_inline]] inline LocationId StackBuilder::locate(const unwinding::UnwoundFrame& frame) {
  CachedLocation& cached = cached_location(frame.address, frame.tag);
  if (cached.address != frame.address || cached.tag != frame.tag) [[unlikely]]
    cached = {frame.address, frame.tag, ask_for_location(frame)};
  return cached.location;
}

LocationId StackBuilder::ask_for_location(const unwinding::UnwoundFrame& frame) {
  CatalogModule& module = modules_.module(frame.tag);
  if (module.is_profiler) return kNone;
  if (!module.is_with_symbolizer) hand_to_symbolizer(module);
  return symbolizer_.locate(module.id, {frame.address - module.bias});
}

template <class JitOf>
StackId StackBuilder::intern(StackMemo& memo, size_t reused, int64_t time_ns, JitOf jit) {
  const size_t gap = memo.calls.beyond_gap;
  const bool truncated = memo.calls.truncation != unwinding::Truncation::none && gap == 0;
  if (truncated != std::exchange(memo.truncated, truncated)) reused = 0;
  const size_t started = memo.started;
  // Interpreted frames change while the native ones stay, so the memo ends where they begin.
  size_t memorable = std::min(started, memo.interpreted.untouched());
  memo.nodes.resize(std::min({reused, memorable, memo.nodes.size()}));

  const size_t known = memo.nodes.size();
  StackId stack = known != 0 ? memo.nodes.back() : kNone;
  memo.nodes.resize(started);
  std::span<const interpreters::PlacedFrame> placed = memo.interpreted.frames;
  const auto add_placed = [&](size_t after) {
    for (; !placed.empty() && placed[0].after <= after; placed = placed.subspan(1))
      stack = table_.id({stack, locate(placed[0])});
  };

  const std::lock_guard lock(mutex_);
  const size_t first_new = table_.size();
  if (known == 0 && truncated) stack = table_.id({stack, symbolizer_.locate_marker(Marker::truncated)});
  for (size_t i = known; i < started; ++i) {
    const unwinding::UnwoundFrame& frame = memo.calls.frames[i];
    add_placed(i);
    if (i == gap && gap != 0) [[unlikely]] {
      memorable = std::min(memorable, i);
      stack = table_.id({stack, symbolizer_.locate_marker(Marker::gap)});
    }
    LocationId location = kNone;
    if (frame.kind == unwinding::CodeKind::file) [[likely]] {
      location = locate(frame);
    } else {
      // An address in generated code may get another name at any time, so the memo ends there.
      memorable = std::min(memorable, i);
      if (!std::ranges::binary_search(memo.interpreted.stand_ins, i))
        location = symbolizer_.locate_jit(jit(), {frame.address}, time_ns);
    }
    if (location != kNone) stack = table_.intern({stack, location}).id;
    memo.nodes[i] = stack;
  }
  add_placed(SIZE_MAX);
  memo.nodes.resize(memorable);
  if (stack == kNone) stack = table_.id({kNone, symbolizer_.locate_marker(Marker::profiler)});
  queue_nodes_from(first_new);
  return stack;
}

void StackBuilder::queue_nodes_from(size_t first) {
  if (first != table_.size()) rows_.append(table_.values(static_cast<StackId>(first)));
}

void StackBuilder::hand_to_symbolizer(CatalogModule& module) {
  Descriptor file = module.file != nullptr ? module.file->file().duplicate() : Descriptor();
  if (module.id == kNone) {
    module.id = symbolizer_.add_module(module.path, module.build_id, std::move(file), module.folders,
                                       module.holds_interpreter);
  } else {
    symbolizer_.reopen_module(module.id, std::move(file), module.folders);
  }
  module.is_with_symbolizer = true;
}

void StackBuilder::forget_old_mappings(int64_t drained_ns,
                                       const std::unordered_set<ProcessId>& possible_fork_parents) {
  std::erase_if(processes_, [&](const auto& entry) {
    return entry.second.ended && !possible_fork_parents.contains(entry.first);
  });
  for (auto& [id, code] : processes_) {
    code.mappings.forget_before(possible_fork_parents.contains(id) ? drained_ns - kForkDelayNs : drained_ns);
    code.generated.registered().forget_withdrawn_before(drained_ns);
  }
  for (const ModuleId module : modules_.close_unused()) symbolizer_.close_module(module);
  for (const ModuleId module : modules_.forget_closed()) symbolizer_.forget_module(module);
}

StackId StackBuilder::extend(StackId parent, Marker marker, const std::string& detail) {
  const size_t first_new = table_.size();
  const StackId stack = table_.id({parent, symbolizer_.locate_marker(marker, detail)});
  queue_nodes_from(first_new);
  return stack;
}

ModuleId StackBuilder::jit_of(const capture::CapturedProcess& process) {
  ModuleId& jit = processes_.at(process.id).jit;
  if (jit == kNone) {
    const int64_t start_unix_ns = read_clock_ns(CLOCK_REALTIME) - (monotonic_now_ns() - process.start_ns);
    jit = symbolizer_.add_jit({process.pid, process.uid, start_unix_ns, process.outer_pid});
  }
  return jit;
}

}  // namespace prof::recording
