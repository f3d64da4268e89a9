#include "collector/profile/file/message.h"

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

uint64_t Column::next() {
  try {
    const char* position = rest_.data();
    const uint64_t value = protozero::decode_varint(&position, rest_.data() + rest_.size());
    rest_.remove_prefix(static_cast<size_t>(position - rest_.data()));
    return value;
  } catch (const protozero::exception&) {
    throw Error("a column is malformed or too short");
  }
}

uint64_t Column::next_changed() {
  previous_ += static_cast<uint64_t>(protozero::decode_zigzag64(next()));
  return previous_;
}

uint32_t checked_uint32(uint64_t value) {
  if (value > UINT32_MAX) throw Error("a number is out of range");
  return static_cast<uint32_t>(value);
}

}  // namespace prof::inline profile
