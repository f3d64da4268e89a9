// Finds debug information that is kept apart from its module. A file is used only if it proves to belong to
// the module, by build id or else by checksum.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "collector/elf/elf_file.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

struct DebugFile {
  std::unique_ptr<elf::ElfFile> file;  // null if none was found
  std::string path;
};

class DebugFileFinder {
 public:
  // Files that are passed over are noted in `warnings`.
  DebugFileFinder(const SymbolOptions& options, std::vector<std::string>& warnings);

  // `module` may be null, if the module's own file is lost.
  DebugFile find_for_module(const elf::ElfFile* module, const std::string& path, const std::string& build_id);
  // A file of the build that holds its code, stripped or not: the one at `path`, or one in a debug folder.
  Descriptor find_binary(const std::string& path, const std::string& build_id);
  // The file into which dwz moved what several debug files have in common. `debug` lies in `folder`.
  DebugFile find_supplement(const elf::ElfFile& debug, const std::filesystem::path& folder);

 private:
  struct Proof;
  std::vector<std::string> build_id_paths(const std::string& build_id) const;
  DebugFile first_proven(const std::vector<std::string>& paths, const Proof& proof);
  std::string shown_path(const std::string& path) const;

  std::vector<std::string> directories_;
  std::shared_ptr<BuildIdIndex> index_;
  ProgramFolders program_folders_;
  bool debuginfod_;
  std::vector<std::string>* warnings_;
};

// A path that leads to the open folder.
std::string path_to(const Descriptor& folder);

// The symbols that some distributions keep, compressed, in the module's .gnu_debugdata. Null if absent.
std::unique_ptr<elf::ElfFile> open_mini_debug_info(const elf::ElfFile& module);

}  // namespace prof::symbols
