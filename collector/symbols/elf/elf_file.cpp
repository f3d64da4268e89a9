#include "collector/symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "collector/base/shortage.h"
#include "collector/symbols/byte_cursor.h"

namespace prof {
namespace {

// Longer section names are of no interest, and many long ones would cost memory.
constexpr size_t kMaxSectionNameSize = 64;

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(Descriptor file) {
  start_libelf();
  auto result = std::make_unique<ElfFile>();
  result->stamp_ = stamp_of(file);
  if (!result->stamp_.regular) return nullptr;
  result->file_ = std::move(file);
  errno = 0;
  result->elf_.reset(elf_begin(result->file_.get(), ELF_C_READ_MMAP, nullptr));
  if (result->read_headers()) return result;
  note_if_shortage(errno);
  return nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_bytes(std::string bytes) {
  start_libelf();
  auto result = std::make_unique<ElfFile>();
  result->owned_bytes_ = std::move(bytes);
  result->elf_.reset(elf_memory(result->owned_bytes_.data(), result->owned_bytes_.size()));
  return result->read_headers() ? std::move(result) : nullptr;
}

bool ElfFile::read_headers() {
  constexpr int kByteOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  Elf64_Ehdr header;
  if (gelf_getehdr(handle(), &header) == nullptr || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != kByteOrder) {
    return false;
  }
  machine_ = header.e_machine;
  size_t size = 0;
  const char* image = elf_rawfile(handle(), &size);
  if (image == nullptr) return false;
  bytes_ = {image, size};

  size_t count = 0;
  size_t names = 0;
  if (elf_getshdrnum(handle(), &count) != 0 || elf_getshdrstrndx(handle(), &names) != 0) return false;
  sections_.resize(count);
  for (size_t index = 0; index < count; ++index) {
    ElfSection& section = sections_[index];
    section.handle = elf_getscn(handle(), index);
    if (gelf_getshdr(section.handle, &section.header) == nullptr) return false;
    if (const char* name = elf_strptr(handle(), names, section.header.sh_name)) {
      section.name.assign(name, strnlen(name, kMaxSectionNameSize));
    }
    if (section.header.sh_type != SHT_NOBITS) {
      section.bytes = ByteCursor(bytes_, section.header.sh_offset).take(section.header.sh_size);
    }
  }

  const void* id = nullptr;
  const ssize_t id_size = dwelf_elf_gnu_build_id(handle(), &id);
  if (id_size > 0) build_id_ = build_id_text({static_cast<const char*>(id), static_cast<size_t>(id_size)});
  return true;
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

const ElfSection* ElfFile::code_section_at(uint64_t address) const {
  for (const ElfSection& section : sections_) {
    if (section.is_code() && section.holds(address)) return &section;
  }
  return nullptr;
}

std::string_view ElfFile::section_bytes(std::string_view name) const {
  const ElfSection* found = section(name);
  return found != nullptr ? found->bytes : std::string_view();
}

std::string_view ElfFile::linked_bytes(const ElfSection& section) const {
  return section.header.sh_link < sections_.size() ? sections_[section.header.sh_link].bytes
                                                   : std::string_view();
}

std::string build_id_text(std::string_view raw) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char byte : raw) {
    text += kDigits[static_cast<unsigned char>(byte) / 16];
    text += kDigits[static_cast<unsigned char>(byte) % 16];
  }
  return text;
}

}  // namespace prof
