#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace prof::inline profile {

// A parsed protobuf message of varints and byte strings, which refers to the bytes it was made from.
// Absent fields read as zero or empty; unknown ones are skipped. Throws Error for malformed bytes.
class Message {
 public:
  explicit Message(std::string_view bytes);

  uint64_t number(uint32_t field) const { return numbers_.at(field); }
  uint32_t number32(uint32_t field) const;
  const std::vector<std::string_view>& entries(uint32_t field) const { return entries_.at(field); }
  std::string_view bytes(uint32_t field) const { return entries(field).empty() ? "" : entries(field).back(); }

 private:
  static constexpr size_t kFields = 24;  // more than any message of the schema has

  std::array<uint64_t, kFields> numbers_{};
  std::array<std::vector<std::string_view>, kFields> entries_;
};

// Reads a packed repeated field. Throws Error past its end.
class Column {
 public:
  Column(const Message& message, uint32_t field) : rest_(message.bytes(field)) {}

  bool done() const { return rest_.empty(); }
  uint64_t next();
  // For a column that holds each value's difference from the one before.
  uint64_t next_changed();

 private:
  std::string_view rest_;
  uint64_t previous_ = 0;
};

// Throws Error if the value does not fit.
uint32_t checked_uint32(uint64_t value);

}  // namespace prof::inline profile
