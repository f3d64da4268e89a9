#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/elf/compressed_section.h"
#include "collector/elf/elf_file.h"

namespace prof::symbols {

// What a split unit has of each section that names need.
struct SplitSections {
  std::string_view info;
  std::string_view abbrev;
  std::string_view str_offsets;
  std::string_view rnglists;
  std::string_view str;
};

// A file of split DWARF: a compiler's .dwo, or a package (.dwp) of version 2 or 5 that joins many of them.
class SplitFile {
 public:
  explicit SplitFile(std::unique_ptr<elf::ElfFile> file);

  // Where the unit with the id may be. A damaged index can say anything, so check the unit's own id.
  std::vector<SplitSections> places_of(uint64_t unit_id);
  bool changed() const { return file_->changed(); }

 private:
  std::string_view contents(const elf::ElfSection* section);
  void read_index(std::string_view index);

  std::unique_ptr<elf::ElfFile> file_;
  std::map<const elf::ElfSection*, elf::CompressedSection> inflated_;
  SplitSections whole_;
  bool is_package_ = false;
  std::unordered_map<uint64_t, uint32_t> rows_;             // by unit id, from 0
  std::vector<std::string_view SplitSections::*> columns_;  // null for a section of no interest
  std::string_view offsets_;                                // a word for each row and column
  std::string_view sizes_;
};

}  // namespace prof::symbols
