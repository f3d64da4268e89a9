#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"

namespace prof {

// An ELF file's headers, and its bytes on request. It is read and never mapped, because touching the mapping
// of a file that has since been truncated raises SIGBUS.
class ElfImage {
 public:
  // Null unless the file is a program or library for this architecture.
  static std::unique_ptr<ElfImage> open(Descriptor file);

  const Descriptor& file() const { return file_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const std::string& build_id() const { return build_id_; }

  const Elf64_Phdr* segment_of_type(uint32_t type) const;
  const Elf64_Phdr* segment_at(ElfAddress address) const;  // a loaded one
  const Elf64_Shdr* section(std::string_view name) const;  // only one with contents

  // Each returns how many bytes it read. Reading by address stops at the end of the segment.
  size_t read(FileOffset offset, std::span<std::byte> buffer) const;
  size_t read(ElfAddress address, std::span<std::byte> buffer) const;

  template <class Where, class Value>
  bool read_value(Where where, Value& value) const {
    return read(where, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
  }

  bool holds(FileOffset offset, uint64_t size) const {
    return offset.value <= size_ && size <= size_ - offset.value;
  }

 private:
  template <class Item>
  std::vector<Item> read_table(FileOffset offset, uint64_t count) const;
  void read_sections();
  void read_build_id();

  Descriptor file_;
  uint64_t size_ = 0;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<char> section_names_;
  std::string build_id_;
};

}  // namespace prof
