#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <string_view>

#include "collector/base/output.h"

namespace prof::inline base {

// Writes JSON as it goes, for documents too large to build in memory. Strings may hold any bytes, and the
// result is safe inside a <script> element.
//   json.begin_object().field("pid", 7).key("names").array(names).end_object();
class JsonWriter {
 public:
  enum class Layout : uint8_t { compact, indented };

  explicit JsonWriter(Output& out, Layout layout = Layout::compact) : out_(out), layout_(layout) {}

  JsonWriter& begin_object() { return open("{"); }
  JsonWriter& end_object() { return close("}"); }
  JsonWriter& begin_array() { return open("["); }
  JsonWriter& end_array() { return close("]"); }
  JsonWriter& key(std::string_view name);

  JsonWriter& null() { return raw("null"); }
  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);                                                     // null unless finite
  JsonWriter& value(std::integral auto number) { return raw(fmt::to_string(number)); }  // or a bool

  // A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  template <class Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  template <class Range>
  JsonWriter& array(const Range& items) {
    begin_array();
    for (const auto& item : items) value(item);
    return end_array();
  }

  // An array of project(item) for each item.
  template <class Range, class Project>
  JsonWriter& array(const Range& items, Project project) {
    begin_array();
    for (const auto& item : items) value(project(item));
    return end_array();
  }

 private:
  enum class Position : uint8_t { first, after_key, after_value };

  JsonWriter& open(std::string_view bracket);
  JsonWriter& close(std::string_view bracket);
  void break_line();

  Output& out_;
  Layout layout_;
  Position position_ = Position::after_key;
  size_t depth_ = 0;
};

}  // namespace prof::inline base
