#include "collector/symbols/dwarf/split_file.h"

#include "collector/elf/byte_cursor.h"

namespace prof::symbols {
namespace {

// Either version knows eight kinds of section.
constexpr uint32_t kMaxPackageColumns = 16;

std::string_view SplitSections::*section_of_column(uint32_t kind, uint16_t version) {
  if (kind == 1) return &SplitSections::info;
  if (kind == 3) return &SplitSections::abbrev;
  if (kind == 6) return &SplitSections::str_offsets;
  return kind == 8 && version == 5 ? &SplitSections::rnglists : nullptr;
}

}  // namespace

SplitFile::SplitFile(std::unique_ptr<elf::ElfFile> file) : file_(std::move(file)) {
  const auto section = [this](const std::string& name) { return contents(file_->debug_section(name)); };
  whole_ = {section("info.dwo"), section("abbrev.dwo"), section("str_offsets.dwo"), section("rnglists.dwo"),
            section("str.dwo")};
  const std::string_view index = section("cu_index");
  is_package_ = !index.empty();
  if (is_package_) read_index(index);
}

std::string_view SplitFile::contents(const elf::ElfSection* section) {
  if (section == nullptr || !elf::is_compressed(*section)) return file_->contents(section);
  elf::CompressedSection& inflated = inflated_.try_emplace(section, file_->contents(section)).first->second;
  inflated.inflate_to(inflated.size());
  return inflated.damaged() ? std::string_view() : std::string_view(inflated.data(), inflated.size());
}

// It is a hash table, but a damaged one could be probed for ever, so every slot is read once.
void SplitFile::read_index(std::string_view index) {
  elf::ByteCursor cursor(index);
  const auto version = cursor.read<uint16_t>();
  cursor.read<uint16_t>();  // padding
  const auto columns = cursor.read<uint32_t>();
  const uint64_t units = cursor.read<uint32_t>();
  const uint64_t slots = cursor.read<uint32_t>();
  if ((version != 2 && version != 5) || columns > kMaxPackageColumns) return;
  elf::ByteCursor ids(cursor.take(slots * sizeof(uint64_t)));
  elf::ByteCursor rows(cursor.take(slots * sizeof(uint32_t)));
  for (uint32_t i = 0; i < columns; ++i)
    columns_.push_back(section_of_column(cursor.read<uint32_t>(), version));
  offsets_ = cursor.take(units * columns * sizeof(uint32_t));
  sizes_ = cursor.take(units * columns * sizeof(uint32_t));
  while (cursor.ok() && !ids.rest().empty()) {
    const auto id = ids.read<uint64_t>();
    const auto row = rows.read<uint32_t>();
    if (row != 0 && row <= units) rows_.try_emplace(id, row - 1);
  }
}

std::vector<SplitSections> SplitFile::places_of(uint64_t unit_id) {
  std::vector<SplitSections> places;
  if (!is_package_) {
    // gcc gives each type unit a section of its own, with the same name.
    for (const elf::ElfSection& section : file_->sections()) {
      if (section.name.ends_with("debug_info.dwo")) places.emplace_back(whole_).info = contents(&section);
    }
  } else if (const auto row = rows_.find(unit_id); row != rows_.end()) {
    SplitSections& place = places.emplace_back(SplitSections{.str = whole_.str});
    const uint64_t row_start = uint64_t{row->second} * columns_.size() * sizeof(uint32_t);
    elf::ByteCursor offsets(offsets_, row_start);
    elf::ByteCursor sizes(sizes_, row_start);
    for (const auto section : columns_) {
      const auto offset = offsets.read<uint32_t>();
      const auto size = sizes.read<uint32_t>();
      if (section != nullptr) place.*section = elf::ByteCursor(whole_.*section, offset).take(size);
    }
  }
  return places;
}

}  // namespace prof::symbols
