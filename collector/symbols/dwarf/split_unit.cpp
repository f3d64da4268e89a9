#include "collector/symbols/dwarf/split_unit.h"

#include <dwarf.h>

#include <optional>

#include "collector/elf/byte_cursor.h"
#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

// Compilers number their abbreviations from 1, so this one, 2^21 - 1 as a LEB128, is free.
constexpr std::string_view kRootAbbreviation = "\xff\xff\x7f";
constexpr size_t kRangeListsHeaderSize = 12;

// Before DWARF 5 it is an attribute, and since then part of the header.
uint64_t unit_id_of(Dwarf_Die root) {
  uint64_t id = number_attribute(root, DW_AT_GNU_dwo_id) | number_attribute(root, elf::kSkeletonIdAttribute);
  if (id == 0) dwarf_cu_info(root.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

// A split unit as it is stored. Offsets count from its start.
struct StoredUnit {
  std::string_view bytes;
  Dwarf_Half version = 0;
  uint8_t offset_size = 0;
  Dwarf_Off abbrev_offset = 0;
  size_t root_offset = 0;
  size_t children_offset = 0;
  uint64_t language = 0;
};

std::optional<StoredUnit> find_unit(const SplitSections& sections, uint64_t id) {
  const elf::DwarfFile file({{"info", sections.info}, {"abbrev", sections.abbrev}});
  StoredUnit unit;
  for (Dwarf_Off start = 0, end = 0;
       dwarf_next_unit(file.handle(), start, &end, &unit.root_offset, &unit.version, &unit.abbrev_offset,
                       nullptr, &unit.offset_size, nullptr, nullptr) == 0 &&
       start < end && end <= sections.info.size();
       start = end) {
    Dwarf_Die root;
    if (dwarf_offdie(file.handle(), start + unit.root_offset, &root) == nullptr || unit_id_of(root) != id)
      continue;
    Dwarf_Die child;
    unit.bytes = sections.info.substr(start, end - start);
    unit.children_offset = (dwarf_child(&root, &child) == 0 ? dwarf_dieoffset(&child) : end) - start;
    unit.language = number_attribute(root, DW_AT_language);
    return unit;
  }
  return std::nullopt;
}

// The root's attributes: the base of the address ranges, the language, and text to fill the room left.
std::string root_abbreviation(uint64_t language) {
  const auto low = static_cast<char>(language | 0x80U);
  const auto high = static_cast<char>((language >> 7U) & 0x3fU);
  return std::string(kRootAbbreviation) + std::string{DW_TAG_compile_unit,
                                                      DW_CHILDREN_yes,
                                                      DW_AT_low_pc,
                                                      DW_FORM_addr,
                                                      DW_AT_language,
                                                      DW_FORM_implicit_const,
                                                      low,
                                                      high,
                                                      DW_AT_name,
                                                      DW_FORM_string,
                                                      0,
                                                      0};
}

// Entries refer to each other by offset, so the new root must end where the old one did. The unit's id makes
// room for the address. Empty if the unit is malformed.
std::string with_ordinary_root(const StoredUnit& unit, Dwarf_Addr base) {
  const size_t after_version = (unit.offset_size == 8 ? 12 : 4) + sizeof unit.version;
  std::string bytes(unit.bytes.substr(0, after_version));
  if (unit.version >= 5) bytes += {DW_UT_compile, sizeof base};
  bytes.append(unit.offset_size, '\0');  // the offset of its abbreviations
  if (unit.version < 5) bytes += char{sizeof base};
  bytes.append(kRootAbbreviation).append(reinterpret_cast<const char*>(&base), sizeof base);
  if (bytes.size() >= unit.children_offset || unit.children_offset > unit.bytes.size()) return {};
  bytes.resize(unit.children_offset - 1, ' ');
  bytes += '\0';
  return bytes.append(unit.bytes.substr(unit.children_offset));
}

}  // namespace

std::unique_ptr<SplitUnit> SplitUnit::open(std::shared_ptr<SplitFile> file, const elf::DwarfFile& module,
                                           Dwarf_Die skeleton) {
  auto unit = std::make_unique<SplitUnit>();
  unit->file_ = std::move(file);
  for (const SplitSections& place : unit->file_->places_of(unit_id_of(skeleton))) {
    if (unit->join(place, module, skeleton)) return unit;
  }
  return nullptr;
}

bool SplitUnit::join(const SplitSections& sections, const elf::DwarfFile& module, Dwarf_Die skeleton) {
  const uint64_t id = unit_id_of(skeleton);
  const auto stored = id != 0 ? find_unit(sections, id) : std::nullopt;
  if (!stored) return false;
  Dwarf_Addr base = 0;
  dwarf_lowpc(&skeleton, &base);
  info_ = with_ordinary_root(*stored, base);
  abbrev_ = root_abbreviation(stored->language);
  abbrev_ += elf::ByteCursor(sections.abbrev, stored->abbrev_offset).rest();

  // The linker must see addresses, so they stay in the module. The skeleton says where this unit's begin.
  const auto from = [&](const std::string& section, uint64_t offset) {
    return elf::ByteCursor(module.contents(section), offset).rest();
  };
  const auto offset = [&](unsigned attribute) { return number_attribute(skeleton, attribute); };
  // So did the range lists of DWARF 5 before gcc 11.
  const std::string_view range_lists =
      sections.rnglists.empty() ? from("rnglists", offset(DW_AT_rnglists_base) - kRangeListsHeaderSize)
                                : sections.rnglists;
  dwarf_ = std::make_unique<elf::DwarfFile>(elf::DwarfFile::Sections{
      {"info", info_},
      {"abbrev", abbrev_},
      {"str", sections.str},
      {"str_offsets", sections.str_offsets},
      {"rnglists", range_lists},
      {"addr", from("addr", std::max(offset(DW_AT_addr_base), offset(DW_AT_GNU_addr_base)))},
      {"ranges", from("ranges", offset(DW_AT_GNU_ranges_base))}});
  return dwarf_get_units(dwarf_->handle(), nullptr, &root_.cu, nullptr, nullptr, &root_, nullptr) == 0;
}

}  // namespace prof::symbols
