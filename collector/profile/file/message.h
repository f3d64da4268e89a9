#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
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
  Column(const Message& message, uint32_t field)
      : position_(message.bytes(field).data()), end_(position_ + message.bytes(field).size()) {}

  bool done() const { return position_ == end_; }
  // How many whole values are left.
  size_t count() const;

  uint64_t next() { return take(position_, end_); }
  // For a column that holds each value's difference from the one before.
  uint64_t next_changed() { return previous_ += unzigzag(next()); }

  // The same, faster for many: calls store(row, value) for each row.
  template <class Row, class Store>
  void fill(std::span<Row> rows, Store store) {
    const char* position = position_;
    const char* const end = end_;
    for (Row& row : rows) store(row, take(position, end));
    position_ = position;
  }
  template <class Row, class Store>
  void fill_changed(std::span<Row> rows, Store store) {
    uint64_t value = previous_;
    fill(rows, [&](Row& row, uint64_t change) { store(row, value += unzigzag(change)); });
    previous_ = value;
  }

 private:
  static uint64_t unzigzag(uint64_t zigzag) { return (zigzag >> 1U) ^ (0 - (zigzag & 1U)); }

  [[gnu::always_inline]] static uint64_t take(const char*& position, const char* end) {
    if (end - position >= 3) [[likely]] {
      const uint64_t first = static_cast<uint8_t>(position[0]);
      if (first < 0x80) {
        ++position;
        return first;
      }
      // Whether there is a third byte is hard to predict, so this does not branch on it.
      const uint64_t second = static_cast<uint8_t>(position[1]);
      const uint64_t third = static_cast<uint8_t>(position[2]) * (second >> 7U);
      if (third < 0x80) {
        position += 2 + (second >> 7U);
        return (first & 0x7fU) | (second & 0x7fU) << 7U | third << 14U;
      }
    }
    const auto [value, rest] = take_any(position, end);
    position = rest;
    return value;
  }
  static std::pair<uint64_t, const char*> take_any(const char* position, const char* end);

  const char* position_;
  const char* end_;
  uint64_t previous_ = 0;
};

[[noreturn]] void fail_out_of_range(const char* what);

// Throws Error if the value does not fit.
inline uint32_t checked_uint32(uint64_t value) {
  if (value > UINT32_MAX) fail_out_of_range("a number");
  return static_cast<uint32_t>(value);
}

}  // namespace prof::inline profile
