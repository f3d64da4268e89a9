#include "collector/analysis/function_index.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "collector/analysis/script_functions.h"
#include "collector/analysis/scripts.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

const Module& module_of(const Profile& profile, const Function& function) {
  static const Module kNoModule{.kind = ModuleKind::synthetic};
  return function.module == kNone ? kNoModule : profile.modules[function.module];
}

// "libz.so" for /lib/libz.so.1.2; empty for a program.
std::string_view library_name(const Module& module) {
  const std::string_view file = base_name(module.path);
  const size_t version = file.find(".so.");
  return file.ends_with(".so") ? file : file.substr(0, version == std::string::npos ? 0 : version + 3);
}

std::string_view unversioned_name(const Module& module) {
  return library_name(module).empty() ? base_name(module.path) : library_name(module);
}

// The names and build ids of the modules that every build ran.
std::set<std::string_view> common_modules(const std::vector<const Profile*>& builds) {
  std::set<std::string_view> common;
  for (const Profile* build : builds) {
    std::set<std::string_view> own;
    for (const Module& module : build->modules) own.insert({unversioned_name(module), module.build_id});
    std::erase_if(own,
                  [&](auto name) { return name.empty() || (build != builds[0] && !common.contains(name)); });
    common = std::move(own);
  }
  return common;
}

std::vector<std::string> source_endings(const Function& function) {
  return path_endings(function.file.empty() ? function.unit : function.file);
}

// What it takes to tell apart the functions that have one name.
struct Namesakes {
  size_t rows = 0;
  bool by_module = false;
  std::set<std::string> files;  // the shortest ending of each that does
  bool by_line = false;
  std::set<uint32_t> lines;  // in all builds
  size_t most_lines = 0;     // in one

  // The rows are of one module of one build.
  void tell_apart(const std::vector<const Function*>& group) {
    std::set<std::vector<std::string>> paths;
    std::map<std::string_view, uint32_t> first_lines;
    std::set<uint32_t> own_lines;
    for (const Function* row : group) {
      if (group.size() > 1) paths.insert(source_endings(*row));
      if (row->kind != FrameKind::generated) continue;
      by_line |= first_lines.try_emplace(row->file, row->line).first->second != row->line;
      own_lines.insert(row->line);
    }
    most_lines = std::max(most_lines, own_lines.size());
    lines.merge(own_lines);
    // A function without a source file may be any of the others, unless one of those is known to be static.
    if (std::ranges::all_of(group, &std::string::empty, &Function::unit))
      paths.erase(std::vector<std::string>());
    add_files(std::move(paths));
  }

  void add_files(std::set<std::vector<std::string>> paths) {
    // A relative path that an absolute one ends with is that file.
    for (const auto& path : std::set(paths)) {
      for (auto end = path.begin(); end != path.end() && path.back().starts_with('/'); ++end) {
        if (end != path.begin()) paths.erase(std::vector(path.begin(), end));
      }
    }
    const auto folder_before = [](const std::vector<std::string>& path, const std::string& ending) {
      return std::string_view(path.back()).substr(0, path.back().size() - ending.size());
    };
    std::map<std::string_view, size_t> uses;
    std::map<std::string_view, size_t> folder_uses;
    for (const auto& path : paths) {
      for (const std::string& ending : path) {
        ++uses[ending];
        ++folder_uses[folder_before(path, ending)];
      }
    }
    for (const auto& path : paths) {
      if (paths.size() == 1 || path.empty()) continue;
      // Of two files such as /src/a.c and /src/lib/a.c, the first is "a.c" wherever it is built.
      files.insert(*std::find_if(path.begin(), path.end() - 1, [&](const std::string& ending) {
        return uses[ending] == 1 || folder_uses[folder_before(path, ending)] == paths.size();
      }));
    }
  }

  // Builds are made in different folders, so a path takes the longest of `files` that it ends with.
  std::string qualifier(const Function& function) const {
    // If the builds disagree on the lines, the code has moved.
    const bool with_line = by_line && lines.size() == most_lines;
    std::string file;
    for (const std::string& ending :
         files.empty() && !with_line ? std::vector<std::string>() : source_endings(function)) {
      if (file.empty() || files.contains(ending)) file = ending;
    }
    return with_line ? file + ":" + std::to_string(function.line) : file;
  }
};

std::unordered_map<std::string_view, Namesakes> find_namesakes(const std::vector<const Profile*>& builds) {
  std::unordered_map<std::string_view, Namesakes> namesakes;
  for (const Profile* build : builds) {
    for (const Function& function : build->functions)
      namesakes[function.name].rows += is_script(function) ? 0 : 1;
  }
  for (const Profile* build : builds) {
    using Group = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
    std::map<Group, std::vector<const Function*>> groups;
    std::map<std::string_view, std::string_view> first_modules;
    for (const Function& function : build->functions) {
      if (namesakes[function.name].rows == 1 || is_script(function)) continue;
      const Module& module = module_of(*build, function);
      // Static functions of different files are no overloads.
      const std::string_view signature = function.unit.empty() ? function.signature : std::string_view();
      groups[{function.name, signature, module.path, module.build_id}].push_back(&function);
      const std::string_view file = base_name(module.path);
      namesakes[function.name].by_module |=
          first_modules.try_emplace(function.name, file).first->second != file;
    }
    for (const auto& [group, rows] : groups) namesakes[rows.front()->name].tell_apart(rows);
  }
  return namesakes;
}

}  // namespace

std::string_view shown_name(const Function& function, bool signatures) {
  const std::string_view name = signatures ? full_signature(function) : function.name;
  return name.empty() ? "[unknown]" : name;
}

std::string FunctionIndex::Entry::label() const {
  return std::string(name) + (place.empty() || qualifier.empty() ? "" : " (" + qualifier + ")");
}

std::string FunctionIndex::Entry::origin() const {
  if (!place.empty()) return place;
  return std::string(module) + (qualifier.empty() ? "" : " (" + qualifier + ")");
}

FunctionIndex::FunctionIndex(const Profile& profile, bool signatures, Templates templates) {
  if (templates == Templates::apart) {
    add_entries({&profile}, signatures);
    return;
  }
  Profile renamed{.modules = profile.modules, .functions = profile.functions};
  for (Function& function : renamed.functions) {
    std::string name = is_script(function) ? function.name : template_name(function.name);
    if (name == function.name) continue;
    // With signatures that differ, instances count as overloads, which may be in different files.
    function.signature = signatures ? name : full_signature(function);
    function.name = std::move(name);
  }
  add_entries({&renamed}, signatures);
  for (Entry& entry : entries_) {
    entry.function = &profile.functions[entry.function - renamed.functions.data()];
    entry.name = entry.whole_name = *own_names_.emplace(entry.name).first;
    entry.module = *own_names_.emplace(entry.module).first;
  }
}

FunctionIndex::FunctionIndex(const Profile& profile, bool signatures, const Selection& selection)
    : FunctionIndex(profile, signatures, selection.merge_templates ? Templates::merged : Templates::apart) {
  if (!selection.full_names) shorten_names();
}

FunctionIndex::FunctionIndex(const std::vector<const Profile*>& builds, bool signatures) {
  add_entries(builds, signatures);
}

void FunctionIndex::shorten_names() {
  std::vector<std::string_view> names;
  names.reserve(size());
  for (const Entry& entry : entries_) names.push_back(entry.whole_name);
  std::vector<std::string> shortened = short_names(names);
  for (Key key = 0; key < size(); ++key) {
    if (shortened[key] != names[key])
      entries_[key].name = *own_names_.insert(std::move(shortened[key])).first;
  }
}

void FunctionIndex::add_entries(const std::vector<const Profile*>& builds, bool signatures) {
  const std::set<std::string_view> common = common_modules(builds);
  std::unordered_map<std::string_view, Namesakes> namesakes = find_namesakes(builds);
  // The name, the signature, the module, the qualifier and the start.
  using Identity = std::tuple<const Namesakes*, std::string_view, std::string_view, std::string, uint64_t>;
  Interner<Identity> identities;
  entries_.reserve(namesakes.size());
  const ScriptFunctions scripts(builds);
  for (const Profile* build : builds) {
    std::vector<Key>& keys = keys_.emplace_back();
    for (const Function& function : build->functions) {
      const Module& module = module_of(*build, function);
      const Namesakes& others = namesakes[function.name];
      Entry entry{shown_name(function, signatures),
                  function.kind == FrameKind::synthetic ? "" : base_name(module.path),
                  others.qualifier(function), others.by_module, &function};
      Identity identity{&others, signatures ? entry.name : "", entry.module, entry.qualifier, 0};
      if (const uint32_t id = scripts.ids[keys_.size() - 1][keys.size()]; id != kNone) {
        const auto& [row, place, has_namesake] = scripts.entries[id];
        entry = {entry.name, entry.module, has_namesake ? place : "", false, row, place};
        identity = {nullptr, "", "", "script", id};
      } else if (builds.size() > 1 && (function.named || module.kind != ModuleKind::elf)) {
        const std::string_view file = unversioned_name(module);
        std::get<2>(identity) = others.by_module && common.contains(file) ? file : "";
      } else if (builds.size() > 1 && common.contains(module.build_id)) {
        identity = {nullptr, "", module.build_id, "", function.start};
      } else if (builds.size() > 1) {
        const std::string owner(library_name(module).empty() ? "the program" : library_name(module));
        entry.name = *own_names_.insert("[unnamed code in " + owner + "]").first;
        identity = {nullptr, entry.name, "", "", 0};
      }
      entry.whole_name = entry.name;
      const Key key = identities.id(identity);
      if (key == entries_.size()) entries_.push_back(std::move(entry));
      keys.push_back(key);
    }
  }
}

}  // namespace prof::analysis
