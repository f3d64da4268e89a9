#include "collector/symbols/build_id_index.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>

#include "collector/base/units.h"
#include "collector/elf/elf_file.h"

namespace prof::symbols {
namespace {

// Read in a few seconds. A larger store of debug files is a .build-id tree, which needs no search.
constexpr size_t kMaxIndexedEntries = 100'000;

// Breadth first, so that the limit costs only the deepest files. Links to folders are not followed. False if
// the limit was reached.
bool list_files_below(const std::string& top, std::vector<std::string>& files) {
  size_t entries = 0;
  for (std::deque<std::filesystem::path> folders{top}; !folders.empty(); folders.pop_front()) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folders.front(), error), end; !error && entry != end;
         entry.increment(error)) {
      if (++entries > kMaxIndexedEntries) return false;
      std::error_code unknown_type;
      if (entry->is_symlink(unknown_type) || !entry->is_directory(unknown_type)) {
        files.push_back(entry->path());
      } else if (folders.front() != top || entry->path().filename() != ".build-id") {
        folders.push_back(entry->path());
      }
    }
  }
  return true;
}

}  // namespace

void BuildIdIndex::add_folder(const std::string& folder, std::vector<std::string>& warnings) {
  std::vector<std::string> files;
  if (!list_files_below(folder, files)) {
    warnings.push_back(
        fmt::format("only the first {} files in {} were searched for debug files: name a smaller folder",
                    format_count(kMaxIndexedEntries), folder));
  }
  std::ranges::sort(files);
  for (std::string& path : files) {
    const auto file = elf::ElfFile::open(open_regular_file(path), elf::ElfFile::Access::read);
    if (file && !file->build_id().empty()) paths_[file->build_id()].push_back(std::move(path));
  }
}

std::vector<std::string> BuildIdIndex::paths_of(const std::string& build_id,
                                                std::vector<std::string>& warnings) {
  if (build_id.empty()) return {};
  for (const std::string& folder : std::exchange(folders_, {})) add_folder(folder, warnings);
  const auto found = paths_.find(build_id);
  return found != paths_.end() ? found->second : std::vector<std::string>();
}

}  // namespace prof::symbols
