#include "collector/symbols/dwarf/split_units.h"

#include <dwarf.h>

#include <algorithm>
#include <set>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {

void SplitUnits::open_packages() {
  search_.packages.emplace();
  std::set<std::filesystem::path> tried;
  for (const std::filesystem::path& folder : search_.folders) {
    for (const std::filesystem::path& file : search_.files) {
      for (std::filesystem::path path : {folder / file.filename(), folder / file.stem()}) {
        if (!tried.insert(path += ".dwp").second) continue;
        Descriptor descriptor = open_regular_file(path);
        if (!descriptor) continue;
        auto package = elf::ElfFile::open(std::move(descriptor), elf::ElfFile::Access::map);
        search_.packages->push_back(
            {path, package ? std::make_shared<SplitFile>(std::move(package)) : nullptr});
      }
    }
  }
}

std::unique_ptr<SplitUnit> SplitUnits::find(Dwarf_Die skeleton, const std::filesystem::path& name) {
  if (!search_.packages) open_packages();
  for (const Package& package : *search_.packages) {
    if (auto unit = package.file ? SplitUnit::open(package.file, *module_, skeleton) : nullptr) return unit;
  }
  const std::filesystem::path as_built =
      search_.folders.front() / name_attribute(skeleton, DW_AT_comp_dir) / name;
  std::vector<std::filesystem::path> paths{as_built};
  for (const std::filesystem::path& folder : search_.folders)
    paths.insert(paths.end(), {folder / name.relative_path(), folder / name.filename()});
  for (const std::filesystem::path& path : paths) {
    auto file = elf::ElfFile::open(open_regular_file(path), elf::ElfFile::Access::map);
    if (!file) continue;
    file->close_descriptor();  // a program can have thousands of these files
    if (auto unit = SplitUnit::open(std::make_shared<SplitFile>(std::move(file)), *module_, skeleton))
      return unit;
  }
  const std::string warning =
      "inlined functions are missing: " +
      (search_.packages->empty()
           ? as_built.string() + " is absent, unreadable or from another build"
           : search_.packages->front().path + " is damaged, incomplete or from another build");
  if (std::ranges::find(*warnings_, warning) == warnings_->end()) warnings_->push_back(warning);
  return nullptr;
}

std::optional<Dwarf_Die> SplitUnits::root_for(Dwarf_Die skeleton) {
  std::string_view name = name_attribute(skeleton, DW_AT_dwo_name);
  if (name.empty()) name = name_attribute(skeleton, DW_AT_GNU_dwo_name);
  auto unit = name.empty() ? nullptr : find(skeleton, name);
  if (!unit) return std::nullopt;
  return units_.emplace_back(std::move(unit))->root();
}

bool SplitUnits::changed() const {
  return search_.packages && std::ranges::any_of(*search_.packages, [](const Package& each) {
           return each.file && each.file->changed();
         });
}

}  // namespace prof::symbols
