#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "collector/elf/elf_file.h"

namespace prof::elf {

// Machine code from a file or a process, read a block at a time.
class CodeView {
 public:
  using Reader = std::function<size_t(uint64_t address, std::span<std::byte>)>;

  explicit CodeView(Reader reader) : reader_(std::move(reader)) {}
  explicit CodeView(const ElfFile& file)
      : reader_([&file](uint64_t address, std::span<std::byte> out) {
          return file.read(ElfAddress{address}, out);
        }) {}

  // Fewer bytes where the code ends. They are valid until the next call.
  std::span<const uint8_t> at(uint64_t address, size_t size) {
    if (address - start_ >= size_ || (address - start_ + size > size_ && size_ == block_.size())) {
      // What comes just before is usually wanted too, but may not exist.
      if (!load(address - kLookBehind) || size_ <= kLookBehind) load(address);
    }
    return std::span(block_).subspan(address - start_, std::min<size_t>(size, size_ - (address - start_)));
  }

  // In a pattern, '*' stands for any byte.
  bool matches(uint64_t address, std::string_view pattern) {
    return std::ranges::equal(pattern, at(address, pattern.size()), [](char wanted, uint8_t byte) {
      return wanted == '*' || static_cast<uint8_t>(wanted) == byte;
    });
  }

  // Moves the address past the pattern, if that matches.
  bool skip(uint64_t& address, std::string_view pattern) {
    const bool found = matches(address, pattern);
    if (found) address += pattern.size();
    return found;
  }

  // Zero where the code ends.
  uint32_t word_at(uint64_t address) {
    uint32_t word = 0;
    std::ranges::copy(at(address, sizeof word), reinterpret_cast<uint8_t*>(&word));
    return word;
  }

  // The signed 32-bit operand of an instruction that ends at the address.
  uint64_t operand_before(uint64_t address) {
    return static_cast<uint64_t>(static_cast<int32_t>(word_at(address - sizeof(int32_t))));
  }

 private:
  static constexpr size_t kLookBehind = 64;

  bool load(uint64_t address) {
    start_ = address;
    size_ = reader_(address, std::as_writable_bytes(std::span(block_)));
    return size_ > 0;
  }

  Reader reader_;
  uint64_t start_ = 0;
  size_t size_ = 0;
  std::array<uint8_t, 512> block_{};
};

}  // namespace prof::elf
