#include "collector/symbols/saved_names.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "collector/profile/row_hashes.h"
#include "collector/symbols/build_id_index.h"
#include "collector/symbols/debug_files.h"
#include "collector/symbols/module_symbols.h"

namespace prof::symbols {
namespace {

// Greater is better.
auto detail_of(const Function& physical, size_t frames, uint32_t innermost_line) {
  return std::tuple(frames, innermost_line != 0, !physical.file.empty());
}

// `has_richer_files` tells that the module's symbols or DWARF are there now, and were not before.
bool is_better(const SymbolizedFrames& found, const Profile& profile, const Location& location,
               bool has_richer_files) {
  const Function& fresh = found.front().function;
  const Function& old = profile.functions[location.frames.front().function];
  if (!fresh.named || !old.named) return fresh.named;
  // To learn that code is shared is a gain, though it costs lines.
  if (!fresh.folded.empty() || !old.folded.empty()) return has_richer_files;
  // A merge keeps only the outcome of a fold, which a debug file alone may not show.
  if (fresh.name != old.name && profile.modules[location.module].has_lines) return false;
  return detail_of(fresh, found.size(), found.back().line) >
         detail_of(old, location.frames.size(), location.frames.back().line);
}

// What the recording took from .eh_frame, which a debug file lacks. The first release kept only the starts.
elf::FunctionExtents recorded_extents(const Profile& profile, const std::vector<LocationId>& locations) {
  std::map<uint64_t, uint64_t> ends;
  for (const LocationId id : locations) {
    const Location& location = profile.locations[id];
    const Function& function = profile.functions[location.frames.front().function];
    if (function.named || function.start > location.address) continue;
    if (function.size == 0 && function.start == location.address) continue;
    uint64_t& end = ends[function.start];
    end = std::max({end, function.start + function.size, location.address + 1});
  }
  elf::FunctionExtents extents;
  for (const auto& [start, end] : ends) extents.add(start, end, {});
  extents.seal();
  return extents;
}

class ProfileSymbolizer {
 public:
  ProfileSymbolizer(Profile& profile, SymbolOptions options)
      : profile_(profile), options_(std::move(options)) {
    options_.index = std::make_shared<BuildIdIndex>(options_.debug_directories);
  }

  void symbolize_module(ModuleId id, const std::vector<LocationId>& locations);
  SavedNames finish();

 private:
  void look_up(ModuleId id, const std::vector<LocationId>& locations, ModuleOutcome& outcome);
  void overwrite_unused_functions();
  void put_locations();

  Profile& profile_;
  SymbolOptions options_;
  std::map<LocationId, SymbolizedFrames> found_;
  SavedNames result_;
};

void ProfileSymbolizer::symbolize_module(ModuleId id, const std::vector<LocationId>& locations) {
  ModuleOutcome outcome{.module = id, .addresses = locations.size()};
  if (const Module& module = profile_.modules[id]; module.has_file_offsets) {
    result_.warnings.push_back(
        module.path + " cannot be named: prof 0.1 could not open it, and so did not learn its addresses");
  } else if (!module.build_id.empty()) {  // nothing else can prove that a file is of the build that ran
    look_up(id, locations, outcome);
  }
  outcome.unnamed = static_cast<size_t>(std::ranges::count_if(locations, [&](LocationId location) {
    return !found_.contains(location) &&
           !profile_.functions[profile_.locations[location].frames.front().function].named;
  }));
  result_.modules.push_back(outcome);
}

void ProfileSymbolizer::look_up(ModuleId id, const std::vector<LocationId>& locations,
                                ModuleOutcome& outcome) {
  Module module = profile_.modules[id];
  Descriptor binary = DebugFileFinder(options_, result_.warnings).find_binary(module.path, module.build_id);
  ModuleSymbols symbols(std::move(binary), module.path, module.build_id, options_);
  symbols.assume_extents(recorded_extents(profile_, locations));
  const bool has_richer_files =
      !module.has_lines && (symbols.has_lines() || (symbols.has_symbols() && !module.has_symbols));
  for (const LocationId location : locations) {
    SymbolizedFrames frames = symbols.frames_at(ElfAddress{profile_.locations[location].address});
    if (!is_better(frames, profile_, profile_.locations[location], has_richer_files)) continue;
    for (SymbolizedFrame& frame : frames) frame.function.module = id;
    found_[location] = std::move(frames);
    ++outcome.improved;
  }
  std::ranges::copy(symbols.warnings(), std::back_inserter(result_.warnings));

  module.has_symbols = module.has_symbols || symbols.has_symbols();
  module.has_lines = module.has_lines || symbols.has_lines();
  if (module.machine == 0) module.machine = symbols.machine();
  note_search(options_, module);
  if (module != profile_.modules[id]) result_.rows.modules.emplace_back(id, module);
  profile_.modules[id] = std::move(module);
}

// A row cannot be deleted, and one that is left behind would count as a namesake of its successor. So it
// becomes that successor.
void ProfileSymbolizer::overwrite_unused_functions() {
  std::vector<bool> settled(profile_.functions.size());
  for (LocationId id = 0; id < profile_.locations.size(); ++id) {
    if (found_.contains(id)) continue;
    for (const SourceFrame& frame : profile_.locations[id].frames) settled[frame.function] = true;
  }
  for (const auto& [id, frames] : found_) {
    for (const SourceFrame& old : profile_.locations[id].frames) {
      if (settled[old.function]) continue;
      settled[old.function] = true;
      profile_.functions[old.function] = frames.front().function;
      result_.rows.functions.emplace_back(old.function, frames.front().function);
    }
  }
}

void ProfileSymbolizer::put_locations() {
  Interner<Function> distinct;
  std::vector<FunctionId> ids;  // of each distinct function
  for (FunctionId id = 0; id < profile_.functions.size(); ++id) {
    if (distinct.intern(profile_.functions[id]).is_new) ids.push_back(id);
  }
  for (auto& [id, frames] : found_) {
    Location& location = profile_.locations[id];
    if (location.callee.empty()) location.callee = std::move(frames.back().callee);
    location.frames.clear();
    for (SymbolizedFrame& frame : frames) {
      const auto function = distinct.intern(frame.function);
      if (function.is_new) {
        ids.push_back(static_cast<FunctionId>(profile_.functions.size()));
        profile_.functions.push_back(frame.function);
        result_.rows.functions.emplace_back(ids.back(), std::move(frame.function));
      }
      location.frames.push_back({ids[function.id], std::move(frame.file), frame.line});
    }
    result_.rows.locations.emplace_back(id, location);
  }
}

SavedNames ProfileSymbolizer::finish() {
  overwrite_unused_functions();
  put_locations();
  std::set<std::string> seen;
  std::erase_if(result_.warnings, [&](const std::string& line) { return !seen.insert(line).second; });
  return std::move(result_);
}

}  // namespace

SavedNames symbolize_profile(Profile& profile, SymbolOptions options,
                             const std::function<void(size_t, size_t)>& on_progress) {
  std::map<ModuleId, std::vector<LocationId>> by_module;
  for (LocationId id = 0; id < profile.locations.size(); ++id) {
    const ModuleId module = profile.locations[id].module;
    if (module != kNone && profile.modules[module].kind == ModuleKind::elf) by_module[module].push_back(id);
  }
  ProfileSymbolizer symbolizer(profile, std::move(options));
  size_t done = 0;
  for (const auto& [module, locations] : by_module) {
    on_progress(done++, by_module.size());
    symbolizer.symbolize_module(module, locations);
  }
  return symbolizer.finish();
}

}  // namespace prof::symbols
