#include "collector/base/json_writer.h"

#include <cmath>

#include "collector/base/text.h"

namespace prof::inline base {

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (position_ == Position::after_value) out_.write(",");
  if (position_ != Position::after_key) break_line();
  out_.write(json);
  position_ = Position::after_value;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_.write(layout_ == Layout::indented ? ": " : ":");
  position_ = Position::after_key;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) { return raw(json_string(text)); }

JsonWriter& JsonWriter::value(double number) {
  return std::isfinite(number) ? raw(fmt::to_string(number)) : null();
}

JsonWriter& JsonWriter::open(std::string_view bracket) {
  raw(bracket);
  ++depth_;
  position_ = Position::first;
  return *this;
}

JsonWriter& JsonWriter::close(std::string_view bracket) {
  --depth_;
  if (position_ != Position::first) break_line();
  out_.write(bracket);
  position_ = Position::after_value;
  return *this;
}

void JsonWriter::break_line() {
  if (layout_ == Layout::indented) out_.print("\n{:{}}", "", 2 * depth_);
}

}  // namespace prof::inline base
