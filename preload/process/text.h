// String functions of our own: a sanitizer intercepts libc's, and may not be ready for a call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace prof {

inline constexpr size_t kPathBytes = 4096;

inline size_t text_length(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

// The rest of `text` if it starts with `prefix`, or null.
inline const char* after_prefix(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

inline bool same_text(const char* a, const char* b) {
  const char* rest = after_prefix(a, b);
  return rest != nullptr && *rest == '\0';
}

// Part of a string.
struct Slice {
  const char* data = nullptr;
  size_t size = 0;

  static Slice of(const char* text) { return {text, text_length(text)}; }

  Slice file_name() const {
    size_t start = size;
    while (start > 0 && data[start - 1] != '/') --start;
    return {data + start, size - start};
  }
  Slice directory() const { return {data, size - file_name().size}; }  // with its final slash

  bool operator==(const Slice& other) const {
    if (size != other.size) return false;
    for (size_t i = 0; i < size; ++i) {
      if (data[i] != other.data[i]) return false;
    }
    return true;
  }
};

// Calls `visit` with each part of a list, until it returns true.
template <class Visit>
bool any_part(const char* list, char separator, char other_separator, Visit visit) {
  for (const char* start = list;; ++list) {
    if (*list != '\0' && *list != separator && *list != other_separator) continue;
    if (visit(Slice{start, static_cast<size_t>(list - start)})) return true;
    if (*list == '\0') return false;
    start = list + 1;
  }
}

// Builds a string in the caller's buffer, cutting it where that is full.
class TextBuilder {
 public:
  TextBuilder(char* buffer, size_t capacity) : buffer_(buffer), capacity_(capacity) { *buffer = '\0'; }

  template <class... Parts>
  TextBuilder& add(Parts... parts) {
    (append(parts), ...);
    buffer_[size_] = '\0';
    return *this;
  }
  size_t size() const { return size_; }

 private:
  void append(char c) {
    if (size_ + 1 < capacity_) buffer_[size_++] = c;
  }
  void append(Slice text) {
    for (size_t i = 0; i < text.size; ++i) append(text.data[i]);
  }
  void append(const char* text) { append(Slice::of(text)); }

  template <class Number, class = std::enable_if_t<std::is_integral_v<Number>>>
  void append(Number number) {
    const auto value = static_cast<int64_t>(number);
    if (value < 0) append('-');
    const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
    uint64_t unit = 1;
    while (magnitude / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) append(static_cast<char>('0' + magnitude / unit % 10));
  }

  char* buffer_;
  size_t capacity_;
  size_t size_ = 0;
};

}  // namespace prof
