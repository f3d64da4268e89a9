#include "collector/elf/elf_file.h"

#include <fmt/ranges.h>
#include <gelf.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "collector/base/shortage.h"
#include "collector/elf/byte_cursor.h"
#include "collector/elf/inferred_sections.h"

namespace prof::elf {
namespace {

using namespace std::string_view_literals;

// A sparse file can claim any size. Each of these is far more than a linked program has.
constexpr uint64_t kMaxSections = 1 << 17;
constexpr uint64_t kMaxSectionNamesBytes = 4 << 20;
constexpr uint64_t kMaxNotesBytes = 4096;
constexpr uint64_t kMaxCopiedSectionBytes = 128 << 20;
// No section of interest has a longer name.
constexpr size_t kMaxSectionNameSize = 64;

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(Descriptor file, Access access) {
  start_libelf();
  auto result = std::make_unique<ElfFile>();
  result->stamp_ = stamp_of(file);
  result->file_ = std::move(file);
  if (!result->stamp_.regular || !result->read_file_header()) return nullptr;
  errno = 0;
  const bool mapped = access == Access::map;
  result->elf_.reset(elf_begin(result->file_.get(), mapped ? ELF_C_READ_MMAP : ELF_C_READ, nullptr));
  size_t size = 0;
  if (const char* image = mapped ? elf_rawfile(result->handle(), &size) : nullptr)
    result->image_ = {image, size};
  if ((!mapped || size != 0) && result->read_tables()) return result;
  note_if_shortage(errno);
  return nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_bytes(std::string bytes) {
  start_libelf();
  auto result = std::make_unique<ElfFile>();
  result->image_ = result->owned_bytes_ = std::move(bytes);
  result->stamp_.size = result->image_.size();
  if (!result->read_file_header()) return nullptr;
  result->elf_.reset(elf_memory(result->owned_bytes_.data(), result->owned_bytes_.size()));
  return result->read_tables() ? std::move(result) : nullptr;
}

// This comes before libelf sees the file, because libelf allocates for as many headers as the file claims.
bool ElfFile::read_file_header() {
  constexpr int kByteOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  if (!read_value(FileOffset{0}, header_) || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      header_.e_ident[EI_DATA] != kByteOrder || header_.e_phnum == PN_XNUM) {
    return false;
  }
  Elf64_Shdr first = {};  // its size is the number of sections, if the file header cannot hold that
  if (header_.e_shnum == 0 && header_.e_shoff != 0) read_value(FileOffset{header_.e_shoff}, first);
  return first.sh_size <= kMaxSections || !holds({header_.e_shoff}, first.sh_size);
}

bool ElfFile::read_tables() {
  if (elf_kind(handle()) != ELF_K_ELF) return false;
  Elf64_Phdr next;
  for (int index = 0; index < header_.e_phnum && gelf_getphdr(handle(), index, &next) != nullptr; ++index) {
    segments_.push_back(next);
  }
  read_sections();
  has_section_headers_ = sections_.size() > 1;
  if (!has_section_headers_) sections_ = infer_sections(*this);
  // Go's linker leaves the note out of the note segment, and a debug file's segments may be out of date.
  if (const ElfSection* note = section(".note.gnu.build-id"))
    find_build_id({note->header.sh_offset}, note->header.sh_size, note->header.sh_addralign);
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_NOTE) find_build_id({segment.p_offset}, segment.p_filesz, segment.p_align);
  }
  return true;
}

// A program runs without section headers, so damage to them leaves the file usable.
void ElfFile::read_sections() {
  ElfSection next;
  while ((next.handle = elf_getscn(handle(), sections_.size())) != nullptr &&
         gelf_getshdr(next.handle, &next.header) != nullptr) {
    sections_.push_back(next);
  }
  size_t index = 0;
  // libdw would inflate a compressed table, and see other names than we do.
  if (elf_getshdrstrndx(handle(), &index) != 0 || index >= sections_.size() ||
      sections_[index].header.sh_size > kMaxSectionNamesBytes ||
      (sections_[index].header.sh_flags & SHF_COMPRESSED) != 0) {
    return;
  }
  const std::string_view names = contents(&sections_[index]);
  for (ElfSection& section : sections_) {
    const std::string_view rest = ByteCursor(names, section.header.sh_name).rest();
    section.name = ByteCursor(rest.substr(0, kMaxSectionNameSize)).read_string();
  }
}

void ElfFile::find_build_id(FileOffset notes, uint64_t size, uint64_t alignment) {
  if (!build_id_.empty()) return;
  const std::string bytes = read_bytes(notes, std::min(size, kMaxNotesBytes));
  const uint64_t mask = alignment == 8 ? 7 : 3;
  for (ByteCursor cursor(bytes); cursor.ok() && build_id_.empty();) {
    const auto note = cursor.read<Elf64_Nhdr>();
    const std::string_view owner = cursor.take(note.n_namesz);
    cursor.take(-(sizeof note + owner.size()) & mask);
    const std::string_view id = cursor.take(note.n_descsz);
    cursor.take(-id.size() & mask);
    if (note.n_type == NT_GNU_BUILD_ID && owner == "GNU\0"sv) build_id_ = build_id_text(id);
  }
}

const Elf64_Phdr* ElfFile::segment_of_type(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

const Elf64_Phdr* ElfFile::segment_at(ElfAddress address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && address.value - segment.p_vaddr < segment.p_filesz) return &segment;
  }
  return nullptr;
}

std::optional<uint64_t> ElfFile::load_bias(RuntimeAddress start, RuntimeAddress end,
                                           FileOffset offset) const {
  // lld packs several segments into one page of the file, so the offset alone does not tell which this is.
  const Elf64_Phdr* best = nullptr;
  std::pair<bool, uint64_t> best_score;
  for (const Elf64_Phdr& segment : segments_) {
    const uint64_t from = std::max(segment.p_offset, offset.value);
    const uint64_t to =
        std::min(segment.p_offset + segment.p_filesz, offset.value + (end.value - start.value));
    const std::pair score((segment.p_flags & PF_X) != 0, to - from);
    if (segment.p_type == PT_LOAD && from < to && score > best_score) {
      best = &segment;
      best_score = score;
    }
  }
  if (best == nullptr) return std::nullopt;
  return start.value - offset.value - (best->p_vaddr - best->p_offset);
}

bool ElfFile::has_contents(const ElfSection& section) const {
  const Elf64_Shdr& header = section.header;
  return header.sh_type != SHT_NOBITS && header.sh_size != 0 && holds({header.sh_offset}, header.sh_size);
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && has_contents(section)) return &section;
  }
  return nullptr;
}

const ElfSection* ElfFile::code_section_of(const Elf64_Sym& symbol) const {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE) return nullptr;
  const auto holds_it = [&](const ElfSection& section) { return section.has_code_at(symbol.st_value); };
  const auto home = has_section_headers_
                        ? sections_.begin() + std::min<ptrdiff_t>(symbol.st_shndx, std::ssize(sections_))
                        : std::ranges::find_if(sections_, holds_it);
  return home != sections_.end() && holds_it(*home) ? &*home : nullptr;
}

const ElfSection* ElfFile::debug_section(const std::string& name) const {
  const ElfSection* found = section(".debug_" + name);
  return found != nullptr ? found : section(".zdebug_" + name);
}

const ElfSection* ElfFile::linked_section(const ElfSection* section) const {
  return section != nullptr && section->header.sh_link < sections_.size()
             ? &sections_[section->header.sh_link]
             : nullptr;
}

std::string_view ElfFile::contents(const ElfSection* section) const {
  if (section == nullptr || !has_contents(*section)) return {};
  const Elf64_Shdr& header = section->header;
  if (!image_.empty()) return ByteCursor(image_, header.sh_offset).take(header.sh_size);
  if (header.sh_size > kMaxCopiedSectionBytes) return {};
  const Elf_Data* copy =
      elf_getdata_rawchunk(handle(), static_cast<int64_t>(header.sh_offset), header.sh_size, ELF_T_BYTE);
  return copy != nullptr ? std::string_view(static_cast<const char*>(copy->d_buf), copy->d_size) : "";
}

size_t ElfFile::read(FileOffset offset, std::span<std::byte> buffer) const {
  if (!image_.empty()) {
    return ByteCursor(image_, offset.value)
        .rest()
        .copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
  }
  const auto position = static_cast<off_t>(offset.value);
  return std::max<ssize_t>(0, TEMP_FAILURE_RETRY(pread(file_.get(), buffer.data(), buffer.size(), position)));
}

size_t ElfFile::read(ElfAddress address, std::span<std::byte> buffer) const {
  const Elf64_Phdr* segment = segment_at(address);
  if (segment == nullptr) return 0;
  const uint64_t skipped = address.value - segment->p_vaddr;
  return read(FileOffset{segment->p_offset + skipped},
              buffer.first(std::min<uint64_t>(buffer.size(), segment->p_filesz - skipped)));
}

std::optional<ElfRelocation> relocation_at(const ElfFile& file, ElfAddress address) {
  // The first is small, and has nearly all of the PLT's.
  for (const char* name : {".rela.plt", ".rela.iplt", ".rela.dyn"}) {
    const ElfSection* table = file.section(name);
    const std::string_view entries = file.contents(table);
    // The PLT's are in the order of their slots.
    const uint64_t slot =
        (address.value - ByteCursor(entries).read<Elf64_Rela>().r_offset) / sizeof(uint64_t);
    const auto likely = ByteCursor(entries, slot * sizeof(Elf64_Rela)).read<Elf64_Rela>();
    if (likely.r_offset == address.value && address.value != 0) return ElfRelocation{table, likely};
    for (ByteCursor cursor(entries); cursor.rest().size() >= sizeof(Elf64_Rela);) {
      const auto entry = cursor.read<Elf64_Rela>();
      if (entry.r_offset == address.value) return ElfRelocation{table, entry};
    }
  }
  return std::nullopt;
}

std::string_view symbol_of(const ElfFile& file, const ElfRelocation& relocation) {
  const ElfSection* symbols = file.linked_section(relocation.table);
  const uint64_t offset = ELF64_R_SYM(relocation.entry.r_info) * sizeof(Elf64_Sym);
  const auto symbol = ByteCursor(file.contents(symbols), offset).read<Elf64_Sym>();
  return ByteCursor(file.contents(file.linked_section(symbols)), symbol.st_name).read_string();
}

std::string build_id_text(std::string_view raw) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(raw.data()), raw.size());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace prof::elf
