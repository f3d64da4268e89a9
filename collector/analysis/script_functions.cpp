#include "collector/analysis/script_functions.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "collector/analysis/line_alignment.h"
#include "collector/analysis/scripts.h"
#include "collector/base/interner.h"

namespace prof::analysis {
namespace {

struct Script {
  std::string_view language;
  std::vector<std::string> endings;
  std::vector<Definition> definitions;  // in order of line
  std::vector<const Function*> rows;    // one for each definition, as are the next
  std::vector<uint32_t> entries;

  bool is_users() const { return owner_of_script(rows.front()->file) == ScriptOwner::user; }
};

// The scripts of one build.
struct Scripts {
  explicit Scripts(const Profile& profile);

  std::vector<Script> files;
  std::vector<std::pair<uint32_t, uint32_t>> of_rows;  // by function: its file or kNone, and its definition
};

Scripts::Scripts(const Profile& profile) : of_rows(profile.functions.size(), {kNone, kNone}) {
  Interner<std::pair<std::string_view, std::string>> paths;
  std::map<std::pair<ModuleId, std::string_view>, uint32_t> spellings;
  std::map<std::pair<uint32_t, Definition>, std::vector<FunctionId>> equal_rows;
  for (FunctionId id = 0; id < profile.functions.size(); ++id) {
    const Function& function = profile.functions[id];
    if (!is_script(function)) continue;
    const auto [spelling, is_new] = spellings.try_emplace({function.module, function.file});
    if (is_new) {
      Script script{.endings = script_endings(function.file)};
      if (function.module != kNone) script.language = profile.modules[function.module].path;
      spelling->second = paths.id({script.language, script.endings.back()});
      if (spelling->second == files.size()) files.push_back(std::move(script));
    }
    equal_rows[{spelling->second, {function.line, function.name}}].push_back(id);
  }
  for (const auto& [where, rows] : equal_rows) {
    Script& script = files[where.first];
    for (const FunctionId id : rows) of_rows[id] = {where.first, script.definitions.size()};
    script.definitions.push_back(where.second);
    script.rows.push_back(&profile.functions[rows.front()]);
    script.entries.push_back(kNone);
  }
}

// For each of `later`, the same file among `first`, or kNone.
class FileMatcher {
 public:
  FileMatcher(const std::vector<Script>& first, const std::vector<Script>& later)
      : first_(first), later_(later), matches_(later.size(), kNone), taken_(first.size()) {}

  std::vector<uint32_t> match() && {
    match_by_path();
    match_renamed();
    return std::move(matches_);
  }

 private:
  using Holders = std::multimap<std::pair<std::string_view, std::string_view>, uint32_t>;
  using Likenesses = std::map<std::pair<uint32_t, uint32_t>, size_t>;  // by first and later file

  // Text that more files than this share, such as "<module>" in a large program, says nothing of a pair.
  static constexpr size_t kMostHolders = 64;

  static void count_shared(const Holders& holders, Holders::key_type text, uint32_t file,
                           Likenesses& counts) {
    std::vector<uint32_t> others;
    for (auto [holder, end] = holders.equal_range(text); holder != end; ++holder) {
      if (others.size() == kMostHolders) return;
      others.push_back(holder->second);
    }
    for (const uint32_t other : others) ++counts[{other, file}];
  }

  void take_best(const Likenesses& likenesses) {
    std::vector<std::pair<Likenesses::key_type, size_t>> pairs(likenesses.begin(), likenesses.end());
    // Of /old/a.py and /old/lib/a.py, the first is /new/a.py.
    const auto rank = [&](const auto& pair) {
      const auto [one, other] = pair.first;
      return std::pair(pair.second,
                       -std::abs(std::ssize(first_[one].endings) - std::ssize(later_[other].endings)));
    };
    std::ranges::stable_sort(pairs, std::greater(), rank);
    for (const auto& [files, likeness] : pairs) {
      if (taken_[files.first] || matches_[files.second] != kNone) continue;
      taken_[files.first] = true;
      matches_[files.second] = files.first;
    }
  }

  // Checkouts lie in different folders, so the paths with the longest common end are one file.
  void match_by_path() {
    Holders holders;
    for (uint32_t file = 0; file < first_.size(); ++file) {
      for (const std::string& ending : first_[file].endings)
        holders.insert({{first_[file].language, ending}, file});
    }
    Likenesses lengths;
    for (uint32_t file = 0; file < later_.size(); ++file) {
      for (const std::string& ending : later_[file].endings)
        count_shared(holders, {later_[file].language, ending}, file, lengths);
    }
    for (auto& [files, length] : lengths) length = common_endings(first_[files.first], later_[files.second]);
    take_best(lengths);
  }

  static size_t common_endings(const Script& one, const Script& other) {
    return std::ranges::mismatch(one.endings, other.endings).in1 - one.endings.begin();
  }

  static std::set<std::string_view> names_in(const Script& script) {
    std::set<std::string_view> names;
    for (const Definition& definition : script.definitions) names.insert(definition.name);
    return names;
  }

  // As old.py and new.py: two of the user's files that are left over, and have most names in common.
  void match_renamed() {
    Holders holders;
    for (uint32_t file = 0; file < first_.size(); ++file) {
      if (taken_[file] || !first_[file].is_users()) continue;
      for (const std::string_view name : names_in(first_[file]))
        holders.insert({{first_[file].language, name}, file});
    }
    Likenesses shared;
    for (uint32_t file = 0; file < later_.size(); ++file) {
      if (matches_[file] != kNone || !later_[file].is_users()) continue;
      for (const std::string_view name : names_in(later_[file]))
        count_shared(holders, {later_[file].language, name}, file, shared);
    }
    std::erase_if(shared, [&](const auto& pair) {
      const auto [one, other] = pair.first;
      return 2 * pair.second < std::min(names_in(first_[one]).size(), names_in(later_[other]).size());
    });
    take_best(shared);
  }

  const std::vector<Script>& first_;
  const std::vector<Script>& later_;
  std::vector<uint32_t> matches_;
  std::vector<bool> taken_;
};

// By language and name: the entry of the one function that has them, or null if several do.
std::map<std::pair<std::string_view, std::string_view>, uint32_t*> sole_holders(std::vector<Script>& files) {
  std::map<std::pair<std::string_view, std::string_view>, uint32_t*> holders;
  for (Script& script : files) {
    for (size_t i = 0; i < script.definitions.size(); ++i) {
      const auto [holder, is_new] =
          holders.try_emplace({script.language, script.definitions[i].name}, &script.entries[i]);
      if (!is_new) holder->second = nullptr;
    }
  }
  return holders;
}

// Gives the functions of `later` the entries that they have in `first`, and returns the matches of its files.
std::vector<uint32_t> inherit_entries(std::vector<Script>& first, std::vector<Script>& later) {
  std::vector<uint32_t> matches = FileMatcher(first, later).match();
  for (size_t file = 0; file < later.size(); ++file) {
    if (matches[file] == kNone) continue;
    const Script& earlier = first[matches[file]];
    for (const auto& [from, to] : align_definitions(earlier.definitions, later[file].definitions))
      later[file].entries[to] = earlier.entries[from];
  }
  // As in native code, a name that each build has once is one function, whatever file it has moved to.
  const auto earlier = sole_holders(first);
  for (const auto& [name, entry] : sole_holders(later)) {
    const auto holder = earlier.find(name);
    if (entry != nullptr && holder != earlier.end() && holder->second != nullptr) *entry = *holder->second;
  }
  return matches;
}

}  // namespace

ScriptFunctions::ScriptFunctions(const std::vector<const Profile*>& builds) {
  std::vector<Scripts> scripts;
  scripts.reserve(builds.size());
  std::vector<const Script*> files_of_entries;
  std::map<std::string_view, std::set<const Script*>> files_by_ending;  // each under its first build's
  for (const Profile* build : builds) {
    Scripts& own = scripts.emplace_back(*build);
    const std::vector<uint32_t> matches = scripts.size() == 1 ? std::vector(own.files.size(), kNone)
                                                              : inherit_entries(scripts[0].files, own.files);
    for (size_t file = 0; file < own.files.size(); ++file) {
      Script& script = own.files[file];
      for (const std::string& ending : script.endings)
        files_by_ending[ending].insert(matches[file] == kNone ? &script : &scripts[0].files[matches[file]]);
      for (size_t i = 0; i < script.entries.size(); ++i) {
        if (script.entries[i] == kNone) {
          script.entries[i] = static_cast<uint32_t>(entries.size());
          entries.emplace_back();
          files_of_entries.emplace_back();
        }
        entries[script.entries[i]].function = script.rows[i];
        files_of_entries[script.entries[i]] = &script;
      }
    }
    std::vector<uint32_t>& own_ids = ids.emplace_back();
    for (const auto& [file, definition] : own.of_rows)
      own_ids.push_back(file == kNone ? kNone : own.files[file].entries[definition]);
  }

  std::map<std::string_view, size_t> name_uses;
  for (const Entry& entry : entries) ++name_uses[entry.function->name];
  for (size_t id = 0; id < entries.size(); ++id) {
    const Function& function = *entries[id].function;
    const std::vector<std::string>& endings = files_of_entries[id]->endings;
    entries[id].place = *std::find_if(endings.begin(), endings.end() - 1, [&](const std::string& ending) {
      return files_by_ending[ending].size() == 1;
    });
    if (function.line != 0) entries[id].place += ":" + std::to_string(function.line);
    entries[id].has_namesake = name_uses[function.name] > 1;
  }
}

}  // namespace prof::analysis
