#include "collector/unwinding/elf_image.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "collector/unwinding/registers_x86_64.h"

namespace prof {
namespace {

// Far more than the headers, names or notes of any linked program, yet quick to read.
constexpr uint64_t kMaxHeaderTableBytes = 1 << 20;

std::string hex_of_build_id(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
  return text;
}

}  // namespace

template <class Item>
std::vector<Item> ElfImage::read_table(FileOffset offset, uint64_t count) const {
  if (count > kMaxHeaderTableBytes / sizeof(Item) || !holds(offset, count * sizeof(Item))) return {};
  std::vector<Item> table(count);
  if (read(offset, std::as_writable_bytes(std::span(table))) != count * sizeof(Item)) return {};
  return table;
}

std::unique_ptr<ElfImage> ElfImage::open(Descriptor file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  auto image = std::make_unique<ElfImage>();
  image->file_ = std::move(file);
  image->size_ = static_cast<uint64_t>(status.st_size);
  const Elf64_Ehdr& header = image->header_;
  if (!image->read_value(FileOffset{0}, image->header_) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != kElfMachine ||
      header.e_phentsize != sizeof(Elf64_Phdr)) {
    return nullptr;
  }
  image->segments_ = image->read_table<Elf64_Phdr>(FileOffset{header.e_phoff}, header.e_phnum);
  if (image->segment_of_type(PT_LOAD) == nullptr) return nullptr;
  image->read_sections();
  image->read_build_id();
  return image;
}

void ElfImage::read_sections() {
  if (header_.e_shentsize != sizeof(Elf64_Shdr)) return;
  sections_ = read_table<Elf64_Shdr>(FileOffset{header_.e_shoff}, header_.e_shnum);
  if (header_.e_shstrndx < sections_.size()) {
    const Elf64_Shdr& names = sections_[header_.e_shstrndx];
    section_names_ = read_table<char>(FileOffset{names.sh_offset}, names.sh_size);
  }
  section_names_.push_back('\0');
}

void ElfImage::read_build_id() {
  const auto search = [this](uint64_t offset, uint64_t size, uint64_t alignment) {
    const uint64_t mask = alignment == 8 ? 7 : 3;
    const auto notes = read_table<unsigned char>(FileOffset{offset}, std::min<uint64_t>(size, 4096));
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
      Elf64_Nhdr note;
      std::memcpy(&note, &notes[at], sizeof note);
      const uint64_t name = at + sizeof note;
      const uint64_t contents = (name + note.n_namesz + mask) & ~mask;
      if (contents + note.n_descsz > notes.size()) return;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&notes[name], "GNU", 4) == 0) {
        build_id_ = hex_of_build_id(std::span(notes).subspan(contents, note.n_descsz));
        return;
      }
      at = (contents + note.n_descsz + mask) & ~mask;
    }
  };
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_NOTE && build_id_.empty())
      search(segment.p_offset, segment.p_filesz, segment.p_align);
  }
  // Go's linker leaves the note out of the note segment.
  const Elf64_Shdr* note = section(".note.gnu.build-id");
  if (note != nullptr && build_id_.empty()) search(note->sh_offset, note->sh_size, note->sh_addralign);
}

const Elf64_Phdr* ElfImage::segment_of_type(uint32_t type) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

const Elf64_Phdr* ElfImage::segment_at(ElfAddress address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && address.value - segment.p_vaddr < segment.p_filesz) return &segment;
  }
  return nullptr;
}

const Elf64_Shdr* ElfImage::section(std::string_view name) const {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_NOBITS && section.sh_name < section_names_.size() &&
        name == &section_names_[section.sh_name]) {
      return &section;
    }
  }
  return nullptr;
}

size_t ElfImage::read(FileOffset offset, std::span<std::byte> buffer) const {
  size_t done = 0;
  while (done < buffer.size() && holds(offset, done + 1)) {
    const ssize_t count =
        pread(file_.get(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset.value + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<size_t>(count);
  }
  return done;
}

size_t ElfImage::read(ElfAddress address, std::span<std::byte> buffer) const {
  const Elf64_Phdr* segment = segment_at(address);
  if (segment == nullptr) return 0;
  const uint64_t skipped = address.value - segment->p_vaddr;
  return read(FileOffset{segment->p_offset + skipped},
              buffer.first(std::min<uint64_t>(buffer.size(), segment->p_filesz - skipped)));
}

}  // namespace prof
