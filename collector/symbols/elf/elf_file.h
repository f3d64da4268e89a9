#pragma once

#include <elf.h>
#include <libelf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/base/regular_file.h"

namespace prof {

struct ElfSection {
  Elf_Scn* handle = nullptr;
  std::string name;
  Elf64_Shdr header = {};
  std::string_view bytes;  // as in the file, so perhaps compressed; empty if they are not all there

  bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  bool holds(uint64_t address) const { return address - header.sh_addr < header.sh_size; }
};

// A 64-bit ELF file in this machine's byte order. Its bytes are mapped: use it under a TruncationGuard.
class ElfFile {
 public:
  // Both give null for anything else.
  static std::unique_ptr<ElfFile> open(Descriptor file);
  static std::unique_ptr<ElfFile> from_bytes(std::string bytes);

  Elf* handle() const { return elf_.get(); }
  std::string_view bytes() const { return bytes_; }
  uint16_t machine() const { return machine_; }
  const std::string& build_id() const { return build_id_; }  // hex, or empty

  const std::vector<ElfSection>& sections() const { return sections_; }  // by index
  const ElfSection* section(std::string_view name) const;
  const ElfSection* code_section_at(uint64_t address) const;
  std::string_view section_bytes(std::string_view name) const;
  std::string_view linked_bytes(const ElfSection& section) const;

  // Whether the file was written to since it was opened.
  bool changed() const { return stamp_of(file_) != stamp_; }

 private:
  bool read_headers();

  Descriptor file_;
  FileStamp stamp_;
  std::string owned_bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::string_view bytes_;
  uint16_t machine_ = EM_NONE;
  std::string build_id_;
  std::vector<ElfSection> sections_;
};

std::string build_id_text(std::string_view raw);

}  // namespace prof
