// Sixteen bytes of a string, with zeros after its end, so that labels are copied and compared in few steps.
#pragma once

#include <emmintrin.h>

#include <cstddef>
#include <cstdint>

#include "preload/handler/system_call.h"
#include "preload/shared/region.h"

namespace prof {

class TextChunk {
 public:
  static constexpr size_t kBytes = sizeof(__m128i);

  TextChunk() = default;

  // Reading past the string's end is safe within a page.
  static TextChunk of_string(const char* text) {
    const bool near_page_end = address_of(text) % shared::kPageBytes > shared::kPageBytes - kBytes;
    const TextChunk chunk = near_page_end ? read_by_bytes(text) : load(text);
    return chunk.first(__builtin_ctz(chunk.zero_bytes() | 1U << kBytes));
  }
  static TextChunk load(const char* bytes) {
    return TextChunk(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)));
  }
  void store(char* bytes) const { _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), bytes_); }

  TextChunk first(size_t count) const {
    static constexpr uint64_t kOnesThenZeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return TextChunk(bytes_ & load(reinterpret_cast<const char*>(kOnesThenZeros) + kBytes - count).bytes_);
  }
  bool holds_end() const { return zero_bytes() != 0; }
  bool operator==(const TextChunk& other) const { return equal_bytes(other) == (1U << kBytes) - 1; }

 private:
  explicit TextChunk(__m128i bytes) : bytes_(bytes) {}

  [[gnu::noinline, gnu::cold]] static TextChunk read_by_bytes(const char* text) {
    TextChunk chunk;
    for (size_t i = 0; i < kBytes && text[i] != '\0'; ++i)
      reinterpret_cast<char*>(&chunk.bytes_)[i] = text[i];
    return chunk;
  }

  // One bit for each.
  unsigned equal_bytes(const TextChunk& other) const {
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes_, other.bytes_)));
  }
  unsigned zero_bytes() const { return equal_bytes({}); }

  __m128i bytes_ = {};
};

}  // namespace prof
