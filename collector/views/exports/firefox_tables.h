#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/base/json_writer.h"
#include "collector/views/function_keys.h"

namespace prof {

// Indexes into meta.categories.
enum class FirefoxCategory : uint8_t { other, native, jit, off_cpu };

// The strings, functions, frames and stacks of one thread: in this version of the format each has its own.
class FirefoxTables {
 public:
  FirefoxTables(const Profile& profile, const FunctionKeys& names) : profile_(profile), names_(names) {}

  // Each gives a row, and adds it if it is new.
  uint32_t stack_row(StackId stack);
  uint32_t string_row(std::string_view text) { return strings_.row(text); }

  // Writes the tables as fields of the thread's object.
  void write(JsonWriter& json);

 private:
  template <class Key>
  struct Rows {
    std::vector<Key> keys;
    std::unordered_map<Key, uint32_t> rows;

    uint32_t row(Key key) {
      const auto [entry, is_new] = rows.try_emplace(key, keys.size());
      if (is_new) keys.push_back(key);
      return entry->second;
    }
  };

  struct Frame {
    const Location* location = nullptr;
    uint32_t inline_depth = 0;

    const SourceFrame& source() const { return location->frames[inline_depth]; }
  };

  struct Stack {
    uint32_t frame = 0;
    uint32_t prefix = kNone;
  };

  uint32_t first_frame_row(LocationId location);
  FirefoxCategory category_of(const Frame& frame) const;
  void write_frames(JsonWriter& json);
  void write_functions(JsonWriter& json);
  void write_resources(JsonWriter& json);

  const Profile& profile_;
  const FunctionKeys& names_;
  Rows<std::string_view> strings_;
  Rows<StackTree::Key> functions_;
  Rows<ModuleId> resources_;
  std::vector<Frame> frames_;
  std::vector<Stack> stacks_;
  std::unordered_map<LocationId, uint32_t> first_frame_rows_;
  std::unordered_map<StackId, uint32_t> stack_rows_;
};

// A column of `length` equal values, given as JSON.
void write_constant_column(JsonWriter& json, std::string_view name, size_t length, std::string_view value);

}  // namespace prof
