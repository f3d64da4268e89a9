#include "collector/profile/file/message.h"

#include <algorithm>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "collector/base/error.h"

namespace prof::inline profile {

Message::Message(std::string_view bytes) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next()) {
      const uint32_t field = reader.tag();
      if (field < kFields && reader.wire_type() == protozero::pbf_wire_type::varint) {
        numbers_.at(field) = reader.get_uint64();
      } else if (field < kFields && reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        entries_.at(field).emplace_back(view.data(), view.size());
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    throw Error("a message is malformed");
  }
}

uint32_t Message::number32(uint32_t field) const { return checked_uint32(number(field)); }

size_t Column::count() const {
  // Each ends with a byte whose top bit is clear. A multiplication counts those of a word.
  constexpr uint64_t kLowBits = 0x0101010101010101U;
  size_t values = 0;
  const char* rest = position_;
  for (uint64_t word = 0; end_ - rest >= static_cast<ptrdiff_t>(sizeof word); rest += sizeof word) {
    std::memcpy(&word, rest, sizeof word);
    values += (~word >> 7U & kLowBits) * kLowBits >> 56U;
  }
  return values + std::count_if(rest, end_, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
}

std::pair<uint64_t, const char*> Column::take_any(const char* position, const char* end) {
  try {
    const uint64_t value = protozero::decode_varint(&position, end);
    return {value, position};
  } catch (const protozero::exception&) {
    throw Error("a column is malformed or too short");
  }
}

void fail_out_of_range(const char* what) { throw Error(std::string(what) + " is out of range"); }

}  // namespace prof::inline profile
