// Sixteen bytes of a string, with zeros after its end, so that labels are copied and compared in few steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "preload/handler/machine.h"

namespace prof {

class TextChunk {
 public:
  static constexpr size_t kBytes = sizeof(ByteVector);

  TextChunk() = default;

  // Reading past the string's end is safe within a unit of protection.
  static TextChunk of_string(const char* text) {
    const bool near_end = address_of(text) % kProtectionUnitBytes > kProtectionUnitBytes - kBytes;
    const TextChunk chunk = near_end ? read_by_bytes(text) : load(text);
    return chunk.first(__builtin_ctz(chunk.zero_bytes() | 1U << kBytes));
  }
  static TextChunk load(const char* bytes) {
    TextChunk chunk;
    __builtin_memcpy(&chunk.bytes_, bytes, kBytes);
    return chunk;
  }
  void store(char* bytes) const { __builtin_memcpy(bytes, &bytes_, kBytes); }

  TextChunk first(size_t count) const {
    static constexpr uint64_t kOnesThenZeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return TextChunk(bytes_ & load(reinterpret_cast<const char*>(kOnesThenZeros) + kBytes - count).bytes_);
  }
  bool holds_end() const { return zero_bytes() != 0; }
  bool operator==(const TextChunk& other) const {
    return equal_bytes(bytes_, other.bytes_) == (1U << kBytes) - 1;
  }

 private:
  explicit TextChunk(ByteVector bytes) : bytes_(bytes) {}

  [[gnu::noinline, gnu::cold]] static TextChunk read_by_bytes(const char* text) {
    TextChunk chunk;
    for (size_t i = 0; i < kBytes && text[i] != '\0'; ++i)
      reinterpret_cast<char*>(&chunk.bytes_)[i] = text[i];
    return chunk;
  }

  unsigned zero_bytes() const { return equal_bytes(bytes_, ByteVector{}); }

  ByteVector bytes_ = {};
};

}  // namespace prof
