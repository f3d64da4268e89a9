#include "collector/symbols/elf/frame_extents.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <unordered_map>

#include "collector/symbols/byte_cursor.h"

namespace prof {
namespace {

constexpr uint8_t kPointerFormatMask = 0x0f;
constexpr uint8_t kPointerBaseMask = 0x70;

ByteCursor cursor_between(const uint8_t* start, const uint8_t* end) {
  return ByteCursor(std::string_view(reinterpret_cast<const char*>(start), static_cast<size_t>(end - start)));
}

// Gives 0 for the formats that no linker uses for addresses.
uint64_t read_frame_pointer(ByteCursor& cursor, uint8_t encoding) {
  switch (encoding & kPointerFormatMask) {
    case DW_EH_PE_sdata4:
      return static_cast<uint64_t>(int64_t{cursor.read<int32_t>()});
    case DW_EH_PE_udata4:
      return cursor.read<uint32_t>();
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.read<uint64_t>();
    default:
      return 0;
  }
}

uint8_t address_encoding_of(const Dwarf_CIE& cie) {
  if (cie.augmentation_data == nullptr) return DW_EH_PE_absptr;
  ByteCursor data = cursor_between(cie.augmentation_data, cie.augmentation_data + cie.augmentation_data_size);
  for (const char letter : std::string_view(cie.augmentation)) {
    if (letter == 'R') return data.read<uint8_t>();
    if (letter == 'L') data.take(1);
    if (letter == 'P') read_frame_pointer(data, data.read<uint8_t>());
  }
  return DW_EH_PE_absptr;
}

}  // namespace

FrameExtents read_frame_extents(const ElfFile& file) {
  FrameExtents extents;
  const ElfSection* section = file.section(".eh_frame");
  Elf_Data* data = section != nullptr ? elf_rawdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return extents;
  const auto* identity = reinterpret_cast<const unsigned char*>(elf_getident(file.handle(), nullptr));
  const auto* base = static_cast<const uint8_t*>(data->d_buf);

  std::unordered_map<Dwarf_Off, uint8_t> encodings;  // by CIE
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0 && next > offset; offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = address_encoding_of(entry.cie);
      continue;
    }
    const auto encoding = encodings.find(entry.fde.CIE_pointer);
    if (encoding == encodings.end() || entry.fde.end < entry.fde.start) continue;
    ByteCursor fields = cursor_between(entry.fde.start, entry.fde.end);
    uint64_t start = read_frame_pointer(fields, encoding->second);
    const uint64_t size = read_frame_pointer(fields, encoding->second);
    if ((encoding->second & kPointerBaseMask) == DW_EH_PE_pcrel) {
      start += section->header.sh_addr + static_cast<uint64_t>(entry.fde.start - base);
    }
    extents.add(start, start + size, {});
  }
  extents.seal();
  return extents;
}

}  // namespace prof
