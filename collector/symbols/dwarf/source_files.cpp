#include "collector/symbols/dwarf/source_files.h"

#include <dwarf.h>

#include <filesystem>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {

std::optional<Dwarf_Die> SourceFiles::line_table_owner(Dwarf_Die entry) {
  Dwarf_Die root;
  if (const auto skeleton = skeletons_.find(entry.cu); skeleton != skeletons_.end()) {
    root = skeleton->second;
  } else if (dwarf_diecu(&entry, &root, nullptr, nullptr) == nullptr) {
    return std::nullopt;
  }
  if (dwarf_hasattr(&root, DW_AT_stmt_list) == 0) return std::nullopt;
  const bool in_supplement = supplement_ != nullptr && dwarf_cu_getdwarf(root.cu) == supplement_->handle();
  (in_supplement ? supplement_ : file_)->need_line_program(number_attribute(root, DW_AT_stmt_list));
  return root;
}

std::string SourceFiles::full_path(Dwarf_Die unit_root, const char* listed) {
  // libdw's name for file 0 before DWARF 5.
  if (listed == nullptr || std::string_view(listed) == "???") return {};
  const auto [found, added] = paths_.try_emplace(listed);
  if (added) {
    // libdw prefixes the compilation directory to some relative paths, and not to others.
    const char* directory = string_attribute(unit_root, DW_AT_comp_dir);
    const bool whole =
        directory == nullptr || std::string_view(listed).starts_with(directory + std::string("/"));
    found->second = (std::filesystem::path(whole ? "" : directory) / listed).lexically_normal();
  }
  return found->second;
}

void SourceFiles::set_position(SymbolizedFrame& frame, Dwarf_Die unit_root, uint64_t address) {
  auto owner = line_table_owner(unit_root);
  Dwarf_Line* row = owner ? dwarf_getsrc_die(&*owner, address) : nullptr;
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return;
  frame.file = full_path(*owner, dwarf_linesrc(row, nullptr, nullptr));
  frame.line = static_cast<uint32_t>(line);
}

std::string SourceFiles::path_in(Dwarf_Die entry, unsigned attribute_name) {
  if (dwarf_hasattr(&entry, attribute_name) == 0) return {};
  auto owner = line_table_owner(entry);
  Dwarf_Files* files = nullptr;
  if (!owner || dwarf_getsrcfiles(&*owner, &files, nullptr) != 0) return {};
  return full_path(*owner, dwarf_filesrc(files, number_attribute(entry, attribute_name), nullptr, nullptr));
}

}  // namespace prof::symbols
