#include "collector/symbols/symbolizer_worker.h"

#include <fmt/format.h>

#include "collector/base/clock.h"
#include "collector/base/heap.h"
#include "collector/base/text.h"
#include "collector/symbols/build_id_index.h"
#include "collector/symbols/jit/runtime_names.h"

namespace prof::symbols {
namespace {

// The last samples of a process may be drained after its end is seen. The symbols of older processes are
// freed.
constexpr size_t kEndedJitsKept = 32;
// No DWARF is read again more often than this, however short the generations are.
constexpr int64_t kDwarfReviewNs = 300 * kSecondNs;
constexpr int64_t kPageReleaseNs = 30 * kSecondNs;
// A warning for each missing .dwo file would otherwise fill the report.
constexpr size_t kMaxWarnings = 10;
constexpr size_t kMaxCountedWarnings = 1000;

Module jit_record() { return {.path = "[jit]", .kind = ModuleKind::jit}; }

SymbolizedFrames frames_of_jit_symbol(const JitSymbol* symbol) {
  // Without a symbol, where a function starts is unknown too, so all such code counts as one function.
  Function function = symbol != nullptr ? parse_runtime_name(symbol->name)
                                        : Function{.name = "[unnamed JIT code]", .named = false};
  function.kind = FrameKind::generated;
  return {{function, function.file}};
}

}  // namespace

SymbolizerWorker::SymbolizerWorker(RowQueue& rows, SymbolOptions options, bool carries_locations)
    : rows_(&rows), options_(std::move(options)) {
  if (carries_locations) locations_.emplace();
  options_.index = std::make_shared<BuildIdIndex>(options_.debug_directories);
}

void SymbolizerWorker::add_module(ModuleId id, Module module) {
  put_module(id, module);
  modules_.try_emplace(id, ElfModule{std::move(module)});
}

void SymbolizerWorker::open_module(ModuleId id, Descriptor file, FileStamp stamp, ProgramFolders folders) {
  ElfModule& module = modules_.at(id);
  module = {.record = std::move(module.record),
            .file = std::move(file),
            .stamp = stamp,
            .folders = std::move(folders),
            .open = true};
}

void SymbolizerWorker::close_module(ModuleId id) {
  ElfModule& module = modules_.at(id);
  const ElfModule closed = std::exchange(module, {.record = module.record});
  if (closed.symbols) take_warnings(id, closed.symbols->warnings());
}

void SymbolizerWorker::add_jit(ModuleId id, const JitProcess& process) {
  Module record = jit_record();
  put_module(id, record);
  const auto added =
      jits_.try_emplace(id, JitModule{std::move(record), {process, perf_map_directory_of(process)}});
  poll(id, added.first->second);
}

void SymbolizerWorker::add_jitdump(ModuleId id, Descriptor file) {
  const auto jit = jits_.find(id);
  if (jit == jits_.end()) return;
  jit->second.files.set_jitdump(std::move(file));
  poll(id, jit->second);
}

void SymbolizerWorker::end_jit(ModuleId id) {
  const auto jit = jits_.find(id);
  if (jit == jits_.end() || jit->second.ended_ns != 0) return;
  poll(id, jit->second);
  jit->second.files.close();
  take_warnings(id, jit->second.files.warnings());
  ended_jits_.push_back(id);
  jit->second.ended_ns = monotonic_now_ns();
  if (ended_jits_.size() > kEndedJitsKept) {
    jits_.erase(ended_jits_.front());
    ended_jits_.pop_front();
  }
}

void SymbolizerWorker::begin_generation(const std::vector<LocationId>& carried) {
  ++generation_;
  const Interner<Function> functions = std::exchange(functions_, {});
  const auto modules = std::exchange(written_, {});
  retired_.clear();
  warnings_.clear();
  for (auto& [id, jit] : jits_) jit.locations.clear();
  if (!locations_) return;
  const std::vector<Location> locations = std::exchange(*locations_, {});
  for (LocationId id = 0; id < carried.size(); ++id) {
    // Naming it may have failed.
    if (carried[id] >= locations.size() || locations[carried[id]].frames.empty()) continue;
    const Location& location = locations[carried[id]];
    SymbolizedFrames frames;
    for (const SourceFrame& frame : location.frames)
      frames.push_back({functions[frame.function], frame.file, frame.line});
    frames.back().callee = location.callee;
    if (!written_.contains(location.module)) put_module(location.module, modules.at(location.module));
    put_location(id, location.module, location.address, std::move(frames));
  }
}

void SymbolizerWorker::put_module(ModuleId id, const Module& record) {
  written_[id] = record;
  rows_->put(id, record);
}

void SymbolizerWorker::write_given(LocationId id, const Module& record, SymbolizedFrame frame) {
  const ModuleId module = frame.function.module;
  if (!written_.contains(module)) put_module(module, record);
  put_location(id, module, 0, {std::move(frame)});
}

void SymbolizerWorker::put_location(LocationId id, ModuleId module, uint64_t address,
                                    SymbolizedFrames frames) {
  Location location{module, address};
  location.callee = std::move(frames.back().callee);
  location.frames.reserve(frames.size());
  for (SymbolizedFrame& frame : frames) {
    frame.function.module = module;
    const auto function = functions_.intern(frame.function);
    if (function.is_new) rows_->put(function.id, std::move(frame.function));
    location.frames.push_back({function.id, std::move(frame.file), frame.line});
  }
  if (locations_) {
    if (id >= locations_->size()) locations_->resize(id + 1);
    (*locations_)[id] = location;
  }
  rows_->put(id, std::move(location));
}

void SymbolizerWorker::begin_batch() {
  ++batch_;
  for (auto& [id, jit] : jits_) poll(id, jit);
}

void SymbolizerWorker::end_batch(int64_t began_ns) {
  while (!ended_jits_.empty() && began_ns - jits_.at(ended_jits_.front()).ended_ns > kLatestSampleNs) {
    jits_.erase(ended_jits_.front());
    ended_jits_.pop_front();
  }
  for (auto& [id, jit] : jits_) prune(id, jit, began_ns);
  if (began_ns - dwarf_reviewed_ns_ >= kDwarfReviewNs) {
    dwarf_reviewed_ns_ = began_ns;
    for (auto& [id, module] : modules_) {
      if (module.symbols) module.symbols->release_unused_dwarf();
    }
  }
  if (began_ns - pages_released_ns_ >= kPageReleaseNs) {
    pages_released_ns_ = began_ns;
    release_free_pages();
  }
}

void SymbolizerWorker::poll(ModuleId id, JitModule& jit) {
  jit.files.poll(monotonic_now_ns());
  if (!jit.record.has_symbols && jit.files.code().size() > 0) {
    jit.record.has_symbols = true;
    if (written_.contains(id)) put_module(id, jit.record);
  }
  apply(id, jit.locations.update(jit.files.code()));
}

void SymbolizerWorker::prune(ModuleId id, JitModule& jit, int64_t now_ns) try {
  if (jit.files.prune(now_ns)) apply(id, jit.locations.follow_pruning(jit.files.code()));
} catch (const std::bad_alloc&) {
  jit.locations = {};  // they may point to symbols that have moved
  throw;
}

void SymbolizerWorker::apply(ModuleId id, const JitLocations::Changes& changes) {
  for (const auto& each : changes.named) {
    put_location(each.id, id, each.address, frames_of_jit_symbol(each.symbol));
  }
  for (const auto& each : changes.retired) retired_.push_back({id, each.address});
}

ModuleSymbols& SymbolizerWorker::symbols_of(ModuleId id, ElfModule& module) {
  if (!module.symbols) {
    // Without a build id, only the date can tell that the file is still the one that ran.
    if (module.record.build_id.empty() && stamp_of(module.file) != module.stamp) {
      module.file.reset();
      warn(module.record.path + " was overwritten: its symbols were not read");
    }
    SymbolOptions options = options_;
    options.program_folders = module.folders;
    module.symbols = std::make_unique<ModuleSymbols>(std::move(module.file), module.record.path,
                                                     module.record.build_id, options);
    module.record.has_symbols = module.symbols->has_symbols();
    module.record.machine = module.symbols->machine();
    module.record.has_lines = module.symbols->has_lines();
    note_search(options_, module.record);
    put_module(id, module.record);
  } else if (module.checked_batch != batch_) {
    module.symbols->check_files();
  }
  module.checked_batch = batch_;
  return *module.symbols;
}

SymbolizedFrames SymbolizerWorker::frames_at(CodePoint point, SymbolDetail detail) {
  if (const auto module = modules_.find(point.module); module != modules_.end()) {
    if (!module->second.open) {
      return {
          {{.name = fmt::format("[unloaded {}]", base_name(module->second.record.path)), .named = false}}};
    }
    return symbols_of(point.module, module->second).frames_at(ElfAddress{point.address}, detail);
  }
  const auto jit = jits_.find(point.module);
  if (jit == jits_.end() && point.time_ns == 0) return {{{.name = "[unloaded code]", .named = false}}};
  return frames_of_jit_symbol(jit != jits_.end() ? jit->second.files.code().find(point.address, point.time_ns)
                                                 : nullptr);
}

Module SymbolizerWorker::record_of(ModuleId id) const {
  if (const auto module = modules_.find(id); module != modules_.end()) return module->second.record;
  const auto jit = jits_.find(id);
  return jit != jits_.end() ? jit->second.record : jit_record();
}

void SymbolizerWorker::write_location(LocationId id, CodePoint point, SymbolDetail detail) {
  if (!written_.contains(point.module)) put_module(point.module, record_of(point.module));
  if (const auto jit = jits_.find(point.module); jit != jits_.end()) {
    apply(point.module,
          jit->second.locations.add(jit->second.files.code(), {id, point.address, point.time_ns}));
  } else {
    put_location(id, point.module, point.address, frames_at(point, detail));
  }
}

void SymbolizerWorker::warn(std::string line) {
  if (warnings_.size() < kMaxCountedWarnings) warnings_.insert(std::move(line));
}

// A module's problems do not concern a generation that has no frame in it.
void SymbolizerWorker::take_warnings(ModuleId id, const std::vector<std::string>& lines) {
  if (!written_.contains(id)) return;
  for (const std::string& line : lines) warn(line);
}

std::vector<std::string> SymbolizerWorker::warnings() {
  for (const auto& [id, jit] : jits_) take_warnings(id, jit.files.warnings());
  for (const auto& [id, module] : modules_) {
    if (module.symbols) take_warnings(id, module.symbols->warnings());
  }
  std::vector<std::string> lines(warnings_.begin(), warnings_.end());
  if (lines.size() > kMaxWarnings) {
    lines.resize(kMaxWarnings);
    lines.push_back(fmt::format("and {}{} more problems with names",
                                warnings_.size() == kMaxCountedWarnings ? "at least " : "",
                                warnings_.size() - kMaxWarnings));
  }
  return lines;
}

}  // namespace prof::symbols
