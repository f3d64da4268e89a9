#include "collector/symbols/naming_work.h"

#include <fmt/core.h>

#include <chrono>

#include "collector/symbols/jit/runtime_names.h"
#include "collector/symbols/paths.h"

namespace prof {
namespace {

// The last samples of a process may be drained after its end is seen. Older processes give back their memory.
constexpr size_t kEndedJitsKept = 32;
// A tree of missing .dwo files would otherwise fill the report.
constexpr size_t kMaxNamingWarnings = 10;

NamedFrames frames_of_jit_symbol(const JitSymbol* symbol) {
  // Where a function of generated code starts is unknown too, so all of it counts as one.
  if (symbol == nullptr) return {{{.name = "[unnamed JIT code]", .named = false}}};
  FunctionName function = parse_runtime_name(symbol->name);
  std::string file = function.file;
  return {{std::move(function), std::move(file)}};
}

}  // namespace

void NamingWork::add_module(ModuleId id, Module module) {
  records_.put_module(id, module);
  modules_.try_emplace(id, ElfModule{std::move(module)});
}

void NamingWork::open_module(ModuleId id, Descriptor file, FileStamp stamp) {
  ElfModule& module = modules_.at(id);
  module = {.record = std::move(module.record), .file = std::move(file), .stamp = stamp, .open = true};
}

void NamingWork::close_module(ModuleId id) {
  ElfModule& module = modules_.at(id);
  const ElfModule closed = std::exchange(module, {.record = module.record});
  if (closed.symbols) warnings_.insert(closed.symbols->warnings().begin(), closed.symbols->warnings().end());
}

void NamingWork::add_jit(ModuleId id, const JitProcess& process) {
  Module record{.path = "[jit]", .kind = ModuleKind::jit};
  records_.put_module(id, record);
  const auto added =
      jits_.try_emplace(id, JitModule{std::move(record), {process, perf_map_place_of(process)}});
  poll(id, added.first->second);
}

void NamingWork::add_jitdump(ModuleId id, Descriptor file) {
  const auto jit = jits_.find(id);
  if (jit == jits_.end()) return;
  jit->second.files.set_jitdump(std::move(file));
  poll(id, jit->second);
}

void NamingWork::end_jit(ModuleId id) {
  const auto jit = jits_.find(id);
  if (jit == jits_.end() || std::find(ended_jits_.begin(), ended_jits_.end(), id) != ended_jits_.end())
    return;
  poll(id, jit->second);
  jit->second.files.close();
  for (std::string& line : jit->second.files.warnings()) warn(std::move(line));
  ended_jits_.push_back(id);
  if (ended_jits_.size() > kEndedJitsKept) {
    jits_.erase(ended_jits_.front());
    ended_jits_.pop_front();
  }
}

void NamingWork::add_synthetic(LocationId id, ModuleId module, const std::string& name) {
  records_.put_module(module, {.path = "[prof]", .kind = ModuleKind::synthetic, .has_symbols = true});
  records_.put_location(id, module, 0, {{{.name = name}}});
}

void NamingWork::begin_batch() {
  ++batch_;
  for (auto& [id, jit] : jits_) poll(id, jit);
}

void NamingWork::poll(ModuleId id, JitModule& jit) {
  jit.files.poll(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
  if (!jit.record.has_symbols && jit.files.code().size() > 0) {
    jit.record.has_symbols = true;
    records_.put_module(id, jit.record);
  }
  JitLocations::Changes changes;
  jit.locations.update(jit.files.code(), changes);
  apply(id, changes);
}

void NamingWork::apply(ModuleId id, const JitLocations::Changes& changes) {
  for (const auto& each : changes.named) {
    records_.put_location(each.id, id, each.address, frames_of_jit_symbol(each.symbol));
  }
  for (const auto& each : changes.retired) retired_.push_back({each.id, {id, each.address}});
}

ModuleSymbols& NamingWork::symbols_of(ModuleId id, ElfModule& module) {
  if (!module.symbols) {
    // Without a build id, only the date can tell that the file is still the one that ran.
    if (module.record.build_id.empty() && stamp_of(module.file) != module.stamp) {
      module.file.reset();
      warn(module.record.path + " was overwritten: its symbols were not read");
    }
    module.symbols = std::make_unique<ModuleSymbols>(std::move(module.file), module.record.path,
                                                     module.record.build_id, options_);
    module.record.has_symbols = module.symbols->has_symbols();
    module.record.has_lines = module.symbols->has_lines();
    records_.put_module(id, module.record);
  } else if (module.checked_batch != batch_) {
    module.symbols->check_files();
  }
  module.checked_batch = batch_;
  return *module.symbols;
}

NamedFrames NamingWork::names_at(CodePoint point, NameDetail detail) {
  if (const auto module = modules_.find(point.module); module != modules_.end()) {
    if (!module->second.open) {
      return {
          {{.name = fmt::format("[unloaded {}]", base_name_of(module->second.record.path)), .named = false}}};
    }
    return symbols_of(point.module, module->second).frames_at(ElfAddress{point.address}, detail);
  }
  const auto jit = jits_.find(point.module);
  return frames_of_jit_symbol(jit != jits_.end() ? jit->second.files.code().find(point.address, point.time_ns)
                                                 : nullptr);
}

void NamingWork::write_location(LocationId id, CodePoint point, NameDetail detail) {
  if (const auto jit = jits_.find(point.module); jit != jits_.end()) {
    JitLocations::Changes changes;
    jit->second.locations.add(jit->second.files.code(), {id, point.address, point.time_ns}, changes);
    apply(point.module, changes);
  } else {
    records_.put_location(id, point.module, point.address, names_at(point, detail));
  }
}

std::vector<std::string> NamingWork::warnings() {
  for (const auto& [id, jit] : jits_) {
    for (std::string& line : jit.files.warnings()) warn(std::move(line));
  }
  for (const auto& [id, module] : modules_) {
    if (module.symbols)
      warnings_.insert(module.symbols->warnings().begin(), module.symbols->warnings().end());
  }
  std::vector<std::string> lines(warnings_.begin(), warnings_.end());
  if (lines.size() > kMaxNamingWarnings) {
    lines.resize(kMaxNamingWarnings);
    lines.push_back(fmt::format("and {} more problems with names", warnings_.size() - kMaxNamingWarnings));
  }
  return lines;
}

}  // namespace prof
