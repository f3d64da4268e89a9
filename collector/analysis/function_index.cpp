#include "collector/analysis/function_index.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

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

bool all_ran(const std::vector<const Profile*>& builds, const std::function<bool(const Module&)>& is_it) {
  return std::ranges::all_of(
      builds, [&](const Profile* build) { return std::ranges::any_of(build->modules, is_it); });
}

// Compilers spell one header's path in many ways.
std::vector<std::string> path_parts(const Function& function) {
  const std::string& file = function.file.empty() ? function.unit : function.file;
  std::vector<std::string> parts;
  for (const auto& part : std::filesystem::path(file).lexically_normal().relative_path()) {
    if (part != "..") parts.push_back(part);
  }
  return parts;
}

std::string path_tail(const std::vector<std::string>& parts, size_t count) {
  std::string tail;
  for (size_t i = parts.size() - std::min(count, parts.size()); i < parts.size(); ++i)
    tail += (tail.empty() ? "" : "/") + parts[i];
  return tail;
}

// What it takes to tell apart the functions that have one name.
struct Namesakes {
  bool by_module = false;
  size_t file_parts = 0;  // counted from the path's end
  bool by_line = false;

  // The rows have one module and one signature.
  void tell_apart(const std::vector<const Function*>& rows) {
    std::set<std::vector<std::string>> paths;
    std::map<std::string_view, uint32_t> lines;
    size_t shortest = SIZE_MAX;
    bool has_static = false;  // these two are of the rows without debug information
    bool has_other = false;
    for (const Function* row : rows) {
      has_static |= !row->unit.empty();
      has_other |= row->file.empty() && row->unit.empty();
      if (row->file.empty() && row->unit.empty()) continue;
      shortest = std::min(shortest, paths.insert(path_parts(*row)).first->size());
      if (row->kind == FrameKind::generated)
        by_line |= lines.try_emplace(row->file, row->line).first->second != row->line;
    }
    if (has_static && has_other) file_parts = std::max<size_t>(file_parts, 1);
    // A path that is the end of another may be the same file.
    for (size_t parts = 1, most = 1; most < paths.size() && parts <= shortest; ++parts) {
      std::set<std::string> tails;
      for (const auto& path : paths) tails.insert(path_tail(path, parts));
      if (std::exchange(most, tails.size()) < tails.size()) file_parts = std::max(file_parts, parts);
    }
  }
};

std::map<std::string_view, Namesakes> find_namesakes(const std::vector<const Profile*>& builds) {
  std::map<std::string_view, Namesakes> namesakes;
  for (const Profile* build : builds) {
    using Group = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
    std::map<Group, std::vector<const Function*>> groups;
    std::map<std::string_view, std::string_view> first_modules;
    for (const Function& function : build->functions) {
      const Module& module = module_of(*build, function);
      groups[{function.name, function.signature, module.path, module.build_id}].push_back(&function);
      const std::string_view file = base_name(module.path);
      if (first_modules.try_emplace(function.name, file).first->second != file)
        namesakes[function.name].by_module = true;
    }
    for (const auto& [group, rows] : groups) {
      if (rows.size() > 1) namesakes[rows.front()->name].tell_apart(rows);
    }
  }
  return namesakes;
}

}  // namespace

std::string_view shown_name(const Function& function, bool signatures) {
  const std::string_view name = signatures ? full_signature(function) : function.name;
  return name.empty() ? "[unknown]" : name;
}

std::string FunctionIndex::Entry::origin() const {
  return std::string(module) + (qualifier.empty() ? "" : " (" + qualifier + ")");
}

FunctionIndex::FunctionIndex(const std::vector<const Profile*>& builds, bool signatures) {
  const bool one_build = builds.size() == 1;
  std::map<std::string_view, Namesakes> namesakes = find_namesakes(builds);
  Interner<std::tuple<std::string_view, std::string_view, std::string, uint64_t>> identities;
  for (const Profile* build : builds) {
    std::vector<Key>& keys = keys_.emplace_back();
    for (const Function& function : build->functions) {
      const Module& module = module_of(*build, function);
      const auto [by_module, file_parts, by_line] = namesakes[function.name];
      Entry entry{shown_name(function, signatures),
                  function.kind == FrameKind::synthetic ? "" : base_name(module.path), "", &function};
      if (by_line && one_build) {
        entry.qualifier = path_tail(path_parts(function), std::max<size_t>(file_parts, 1)) + ":" +
                          std::to_string(function.line);
      } else if (file_parts > 0) {
        entry.qualifier = path_tail(path_parts(function), file_parts);
      }

      Key key = kNone;
      if (one_build) {
        key = identities.id({entry.name, entry.module, entry.qualifier, 0});
      } else if (function.named || module.kind != ModuleKind::elf) {
        const std::string_view file = unversioned_name(module);
        const auto is_it = [&](const Module& other) { return unversioned_name(other) == file; };
        key =
            identities.id({entry.name, by_module && all_ran(builds, is_it) ? file : "", entry.qualifier, 0});
      } else if (!module.build_id.empty() &&
                 all_ran(builds, [&](const Module& other) { return other.build_id == module.build_id; })) {
        key = identities.id({"", module.build_id, "", function.start});
      } else {
        const std::string owner(library_name(module).empty() ? "the program" : library_name(module));
        entry.name = *group_names_.insert("[unnamed code in " + owner + "]").first;
        key = identities.id({entry.name, "", "", 0});
      }
      if (key == entries_.size()) entries_.push_back(std::move(entry));
      keys.push_back(key);
    }
  }
}

}  // namespace prof::analysis
