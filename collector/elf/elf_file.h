#pragma once

#include <elf.h>
#include <libelf.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"
#include "collector/base/regular_file.h"

namespace prof::elf {

struct ElfRange {
  ElfAddress start;
  ElfAddress end;

  uint64_t size() const { return end.value - start.value; }
  bool holds(uint64_t address) const { return address - start.value < size(); }
};

struct ElfSection {
  Elf_Scn* handle = nullptr;
  std::string name;
  Elf64_Shdr header = {};

  ElfRange range() const { return {{header.sh_addr}, {header.sh_addr + header.sh_size}}; }
  bool has_code_at(uint64_t address) const {
    return (header.sh_flags & SHF_EXECINSTR) != 0 && range().holds(address);
  }
};

// A 64-bit ELF file in this machine's byte order. libelf is not thread-safe, so each thread opens its own.
class ElfFile {
 public:
  enum class Access : uint8_t {
    read,  // copies what is asked for; a file that is truncated meanwhile gives short reads
    map,   // for large sections; use the file only under a TruncationGuard
  };

  // Both read only the headers, and give null for any other kind of file.
  static std::unique_ptr<ElfFile> open(Descriptor file, Access access);
  static std::unique_ptr<ElfFile> from_bytes(std::string bytes);

  Elf* handle() const { return elf_.get(); }
  const Descriptor& descriptor() const { return file_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::string& build_id() const { return build_id_; }  // hex, or empty
  std::string_view image() const { return image_; }          // the whole file; empty with Access::read
  // Whether the file was written to since it was opened.
  bool changed() const { return file_ && stamp_of(file_) != stamp_; }
  // A mapped file needs its descriptor only for that question.
  void close_descriptor() { file_.reset(); }

  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const Elf64_Phdr* segment_of_type(uint32_t type) const;
  const Elf64_Phdr* segment_at(ElfAddress address) const;  // a loaded one
  // Run-time address less ELF address, for an executable mapping of [start, end) from `offset`.
  // Nothing if no segment lies there.
  std::optional<uint64_t> load_bias(RuntimeAddress start, RuntimeAddress end, FileOffset offset) const;

  const std::vector<ElfSection>& sections() const { return sections_; }  // by index
  // False if the sections are only those of infer_sections.
  bool has_section_headers() const { return has_section_headers_; }
  // The section of code that holds a symbol's address, or null.
  const ElfSection* code_section_of(const Elf64_Sym& symbol) const;
  // Both find only a section whose bytes are all in the file.
  const ElfSection* section(std::string_view name) const;
  const ElfSection* debug_section(const std::string& name) const;  // .debug_NAME or .zdebug_NAME
  const ElfSection* linked_section(const ElfSection* section) const;
  // As stored, so perhaps compressed. Empty for null. With Access::read, each call makes a copy that lasts
  // as long as the file.
  std::string_view contents(const ElfSection* section) const;

  // Each returns how many bytes it read. Reading by address stops at the end of the segment.
  size_t read(FileOffset offset, std::span<std::byte> buffer) const;
  size_t read(ElfAddress address, std::span<std::byte> buffer) const;

  template <class Where, class Value>
  bool read_value(Where where, Value& value) const {
    return read(where, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
  }

  template <class Where>
  std::string read_bytes(Where where, size_t size) const {
    std::string bytes(std::min<uint64_t>(size, stamp_.size), '\0');
    bytes.resize(read(where, std::as_writable_bytes(std::span(bytes))));
    return bytes;
  }

  bool holds(FileOffset offset, uint64_t size) const {
    return offset.value <= stamp_.size && size <= stamp_.size - offset.value;
  }

 private:
  bool has_contents(const ElfSection& section) const;
  bool read_file_header();
  bool read_tables();
  void read_sections();
  void find_build_id(FileOffset notes, uint64_t size, uint64_t alignment);

  Descriptor file_;
  FileStamp stamp_;
  std::string owned_bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::string_view image_;
  Elf64_Ehdr header_ = {};
  std::vector<Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
  bool has_section_headers_ = false;
  std::string build_id_;
};

// A dynamic relocation, and the section that lists it.
struct ElfRelocation {
  const ElfSection* table = nullptr;
  Elf64_Rela entry = {};
};

// The relocation that fills in the word at the address.
std::optional<ElfRelocation> relocation_at(const ElfFile& file, ElfAddress address);

// The name of the symbol that it refers to; empty if there is none.
std::string_view symbol_of(const ElfFile& file, const ElfRelocation& relocation);

std::string build_id_text(std::string_view raw);

}  // namespace prof::elf
