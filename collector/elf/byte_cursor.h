#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace prof::elf {

// Reads values in this machine's byte order. Past the end it yields zeros, and ok() turns false for good.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes, uint64_t offset = 0) : rest_(bytes) { take(offset); }

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Value>
  Value read() {
    Value value{};
    const std::string_view bytes = take(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  // Reads up to a NUL, and skips it.
  std::string_view read_string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace prof::elf
