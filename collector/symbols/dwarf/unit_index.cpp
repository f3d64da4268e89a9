#include "collector/symbols/dwarf/unit_index.h"

#include "collector/elf/byte_cursor.h"
#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {

UnitIndex::UnitIndex(elf::DwarfFile& file) : file_(&file) { read_listed_units(); }

// dwarf_getaranges would read the header of every unit, and so have all of .debug_info inflated.
void UnitIndex::read_listed_units() {
  for (elf::ByteCursor sets(file_->contents("aranges")); !sets.rest().empty();) {
    elf::ByteCursor set(sets.take(sets.read<uint32_t>()));
    const auto version = set.read<uint16_t>();
    const auto unit_offset = set.read<uint32_t>();
    const auto address_size = set.read<uint8_t>();
    const auto segment_size = set.read<uint8_t>();
    set.read<uint32_t>();  // padding
    if (!set.ok() || version != 2 || address_size != sizeof(uint64_t) || segment_size != 0) continue;
    while (set.rest().size() >= 2 * sizeof(uint64_t)) {
      const auto start = set.read<uint64_t>();
      const auto size = set.read<uint64_t>();
      if (!is_discarded_address(start)) units_.add(start, start + size, unit_offset);
    }
    listed_.insert(unit_offset);
  }
  units_.seal();
}

std::vector<uint64_t> UnitIndex::all_offsets() {
  file_->need_all_units();
  std::vector<uint64_t> offsets;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_nextcu(file_->handle(), offset, &next, nullptr, nullptr, nullptr, nullptr) == 0 && next > offset;
       offset = next) {
    offsets.push_back(offset);
  }
  return offsets;
}

void UnitIndex::read_unlisted_units() {
  complete_ = true;
  for (const uint64_t offset : all_offsets()) {
    if (listed_.contains(offset)) continue;
    if (const auto root = root_of(offset)) {
      visit_code_ranges(*root, [&](uint64_t start, uint64_t end) { units_.add(start, end, offset); });
    }
  }
  units_.seal();
}

std::optional<Dwarf_Die> UnitIndex::root_of(uint64_t unit_offset) {
  file_->need_unit(unit_offset);
  Dwarf_Off next = 0;
  size_t header_size = 0;
  Dwarf_Die root;
  if (dwarf_nextcu(file_->handle(), unit_offset, &next, &header_size, nullptr, nullptr, nullptr) != 0 ||
      dwarf_offdie(file_->handle(), unit_offset + header_size, &root) == nullptr) {
    return std::nullopt;
  }
  return root;
}

std::optional<Dwarf_Die> UnitIndex::find(uint64_t address) {
  if (!complete_ && units_.find(address) == nullptr) read_unlisted_units();
  const auto* range = units_.find(address);
  return range != nullptr ? root_of(range->value) : std::nullopt;
}

std::vector<Dwarf_Die> UnitIndex::find_several(uint64_t address, size_t most) {
  std::vector<Dwarf_Die> roots;
  if (!find(address)) return roots;
  std::unordered_set<uint64_t> seen;
  units_.visit_covering(address, [&](const auto& range) {
    if (const auto root = seen.insert(range.value).second ? root_of(range.value) : std::nullopt)
      roots.push_back(*root);
    return seen.size() < most;
  });
  return roots;
}

std::vector<Dwarf_Die> UnitIndex::all() {
  std::vector<Dwarf_Die> roots;
  for (const uint64_t offset : all_offsets()) {
    if (const auto root = root_of(offset)) roots.push_back(*root);
  }
  return roots;
}

}  // namespace prof::symbols
