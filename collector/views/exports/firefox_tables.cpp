#include "collector/views/exports/firefox_tables.h"

#include "collector/analysis/frames.h"

namespace prof {
namespace {

// A column in which kNone is null.
template <class Range, class Project>
void write_nullable_column(JsonWriter& json, std::string_view name, const Range& rows, Project project) {
  json.key(name).begin_array();
  for (const auto& row : rows) {
    const uint32_t value = project(row);
    if (value == kNone) {
      json.null();
    } else {
      json.value(value);
    }
  }
  json.end_array();
}

uint32_t known_line(uint32_t line) { return line == 0 ? kNone : line; }

}  // namespace

void write_constant_column(JsonWriter& json, std::string_view name, size_t length, std::string_view value) {
  json.key(name).begin_array();
  for (size_t i = 0; i < length; ++i) json.raw(value);
  json.end_array();
}

uint32_t FirefoxTables::stack_row(StackId stack) {
  std::vector<StackId> missing;
  for (; stack != kNone && !stack_rows_.contains(stack); stack = profile_.stacks[stack].parent)
    missing.push_back(stack);
  uint32_t row = stack == kNone ? kNone : stack_rows_[stack];
  for (auto node = missing.rbegin(); node != missing.rend(); ++node) {
    const LocationId location = profile_.stacks[*node].location;
    const uint32_t first_frame = first_frame_row(location);
    for (uint32_t depth = 0; depth < profile_.locations[location].frames.size(); ++depth) {
      stacks_.push_back({first_frame + depth, row});
      row = static_cast<uint32_t>(stacks_.size() - 1);
    }
    stack_rows_[*node] = row;
  }
  return row;
}

uint32_t FirefoxTables::first_frame_row(LocationId location) {
  const auto [entry, is_new] = first_frame_rows_.try_emplace(location, frames_.size());
  for (uint32_t depth = 0; is_new && depth < profile_.locations[location].frames.size(); ++depth) {
    frames_.push_back({&profile_.locations[location], depth});
  }
  return entry->second;
}

FirefoxCategory FirefoxTables::category_of(const Frame& frame) const {
  const std::string& name = profile_.functions[frame.source().function].name;
  if (name.starts_with("[waiting") || name == "[runnable]") return FirefoxCategory::off_cpu;
  if (frame.location->module == kNone) return FirefoxCategory::other;
  const ModuleKind kind = profile_.modules[frame.location->module].kind;
  if (kind == ModuleKind::jit) return FirefoxCategory::jit;
  return kind == ModuleKind::elf ? FirefoxCategory::native : FirefoxCategory::other;
}

// Each table adds rows to those that follow it.
void FirefoxTables::write(JsonWriter& json) {
  json.key("stackTable").begin_object().field("length", stacks_.size());
  json.key("frame").array(stacks_, [](const Stack& stack) { return stack.frame; });
  write_nullable_column(json, "prefix", stacks_, [](const Stack& stack) { return stack.prefix; });
  json.end_object();
  write_frames(json);
  write_functions(json);
  write_resources(json);
  json.key("nativeSymbols").raw(R"({"length":0,"libIndex":[],"address":[],"name":[],"functionSize":[]})");
  json.key("stringArray").array(strings_.keys);
}

void FirefoxTables::write_frames(JsonWriter& json) {
  json.key("frameTable").begin_object().field("length", frames_.size());
  json.key("func").array(
      frames_, [&](const Frame& frame) { return functions_.row(names_.key(frame.source().function)); });
  json.key("address").array(frames_, [&](const Frame& frame) {
    const bool is_relative =
        category_of(frame) == FirefoxCategory::native && frame.location->address <= INT32_MAX;
    return is_relative ? static_cast<int64_t>(frame.location->address) : -1;
  });
  json.key("inlineDepth").array(frames_, [](const Frame& frame) { return frame.inline_depth; });
  json.key("category").array(frames_, [&](const Frame& frame) {
    return static_cast<int>(category_of(frame));
  });
  write_nullable_column(json, "line", frames_,
                        [](const Frame& frame) { return known_line(frame.source().line); });
  for (const char* name : {"subcategory", "innerWindowID"})
    write_constant_column(json, name, frames_.size(), "0");
  for (const char* name : {"nativeSymbol", "column"})
    write_constant_column(json, name, frames_.size(), "null");
  json.end_object();
}

void FirefoxTables::write_functions(JsonWriter& json) {
  const std::vector<StackTree::Key>& keys = functions_.keys;
  const auto function_of = [&](StackTree::Key key) -> const Function& {
    return profile_.functions[names_[key].function];
  };
  json.key("funcTable").begin_object().field("length", keys.size());
  json.key("name").array(keys, [&](StackTree::Key key) { return strings_.row(names_[key].name); });
  json.key("resource").array(keys, [&](StackTree::Key key) {
    const ModuleId module = function_of(key).module;
    return module == kNone ? -1 : int64_t{resources_.row(module)};
  });
  write_nullable_column(json, "fileName", keys, [&](StackTree::Key key) {
    return function_of(key).file.empty() ? kNone : strings_.row(function_of(key).file);
  });
  write_nullable_column(json, "lineNumber", keys,
                        [&](StackTree::Key key) { return known_line(function_of(key).line); });
  for (const char* name : {"isJS", "relevantForJS"}) write_constant_column(json, name, keys.size(), "false");
  write_constant_column(json, "columnNumber", keys.size(), "null");
  json.end_object();
}

void FirefoxTables::write_resources(JsonWriter& json) {
  constexpr std::string_view kLibraryType = "1";
  const std::vector<ModuleId>& modules = resources_.keys;
  json.key("resourceTable").begin_object().field("length", modules.size()).key("lib").array(modules);
  json.key("name").array(modules,
                         [&](ModuleId module) { return strings_.row(module_name(profile_, module)); });
  write_constant_column(json, "host", modules.size(), "null");
  write_constant_column(json, "type", modules.size(), kLibraryType);
  json.end_object();
}

}  // namespace prof
