#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/symbols/dwarf/split_unit.h"

namespace prof::symbols {

// Where the split DWARF of a module may lie.
struct SplitSearch {
  struct Package {
    std::string path;
    std::shared_ptr<SplitFile> file;  // null if it is no ELF file
  };

  std::vector<std::filesystem::path> folders;  // first that of the file with the skeletons
  std::vector<std::filesystem::path> files;  // the module and its debug file, after which a package is named
  std::optional<std::vector<Package>> packages;  // once they have been looked for
};

// Finds the units of one module in packages and .dwo files.
class SplitUnits {
 public:
  // `module` holds the skeletons. It and `warnings` must outlive the object.
  SplitUnits(const elf::DwarfFile& module, SplitSearch search, std::vector<std::string>& warnings)
      : module_(&module), search_(std::move(search)), warnings_(&warnings) {}

  // Nothing if the unit is no skeleton, and nothing but a warning if its split unit is not found.
  std::optional<Dwarf_Die> root_for(Dwarf_Die skeleton);
  // Whether a package was written to since it was opened.
  bool changed() const;
  const SplitSearch& search() const { return search_; }

 private:
  using Package = SplitSearch::Package;

  void open_packages();
  std::unique_ptr<SplitUnit> find(Dwarf_Die skeleton, const std::filesystem::path& name);

  const elf::DwarfFile* module_;
  SplitSearch search_;
  std::vector<std::string>* warnings_;
  std::vector<std::unique_ptr<SplitUnit>> units_;
};

}  // namespace prof::symbols
