#include "collector/views/exports/firefox_tables.h"

#include <algorithm>

#include "collector/analysis/scripts.h"

namespace prof::views {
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

// An index into meta.categories.
int firefox_category(const Function& function) {
  enum : uint8_t { other, native, jit, off_cpu, script };
  if (analysis::is_script(function)) return script;
  if (function.marker == Marker::waiting || function.marker == Marker::runnable) return off_cpu;
  if (function.kind == FrameKind::synthetic || function.module == kNone) return other;
  return function.kind == FrameKind::native ? native : jit;
}

void write_frame_table(JsonWriter& json, const FirefoxStacks& stacks, const std::vector<analysis::Key>& keys,
                       Interner<analysis::Key>& functions) {
  const auto function_of = [&](analysis::Key key) -> const Function& {
    return stacks.profile.functions[stacks.frames[key].source.function];
  };
  json.key("frameTable").begin_object().field("length", keys.size());
  json.key("func").array(keys, [&](analysis::Key key) {
    return functions.id(stacks.functions.key(stacks.frames[key].source.function));
  });
  json.key("address").array(keys, [&](analysis::Key key) {
    const Location& location = stacks.profile.locations[stacks.frames[key].location];
    const bool is_relative = function_of(key).kind == FrameKind::native && location.module != kNone;
    return is_relative && location.address <= INT32_MAX ? static_cast<int64_t>(location.address) : -1;
  });
  json.key("inlineDepth").array(keys, [&](analysis::Key key) { return stacks.frames[key].inline_depth; });
  json.key("category").array(keys, [&](analysis::Key key) { return firefox_category(function_of(key)); });
  write_nullable_column(json, "line", keys,
                        [&](analysis::Key key) { return known_line(stacks.frames[key].source.line); });
  for (const char* name : {"subcategory", "innerWindowID"})
    write_constant_column(json, name, keys.size(), "0");
  for (const char* name : {"nativeSymbol", "column"}) write_constant_column(json, name, keys.size(), "null");
  json.end_object();
}

void write_function_table(JsonWriter& json, const analysis::FunctionIndex& functions,
                          const std::vector<analysis::Key>& keys, Interner<ModuleId>& modules,
                          Interner<std::string_view>& strings) {
  json.key("funcTable").begin_object().field("length", keys.size());
  json.key("name").array(keys, [&](analysis::Key key) { return strings.id(functions[key].name); });
  json.key("resource").array(keys, [&](analysis::Key key) {
    const ModuleId module = functions[key].function->module;
    return module == kNone ? -1 : int64_t{modules.id(module)};
  });
  write_nullable_column(json, "fileName", keys, [&](analysis::Key key) {
    const std::string& file = functions[key].function->file;
    return file.empty() ? kNone : strings.id(file);
  });
  write_nullable_column(json, "lineNumber", keys,
                        [&](analysis::Key key) { return known_line(functions[key].function->line); });
  // The viewer can then show the scripts' frames alone.
  json.key("isJS").array(keys,
                         [&](analysis::Key key) { return analysis::is_script(*functions[key].function); });
  write_constant_column(json, "relevantForJS", keys.size(), "false");
  write_constant_column(json, "columnNumber", keys.size(), "null");
  json.end_object();
}

}  // namespace

void write_constant_column(JsonWriter& json, std::string_view name, size_t length, std::string_view value) {
  json.key(name).begin_array();
  for (size_t i = 0; i < length; ++i) json.raw(value);
  json.end_array();
}

FirefoxStacks::FirefoxStacks(const Profile& whole, bool signatures)
    : profile(whole), functions(whole, signatures) {
  node_of = tree.add(profile, profile.samples, [&](const analysis::Frame& frame) {
    frames.push_back(frame);
    return static_cast<analysis::Key>(frames.size() - 1);
  });
}

// Each table adds rows to those that follow it.
std::vector<uint32_t> write_firefox_tables(JsonWriter& json, const FirefoxStacks& stacks,
                                           const std::vector<const Sample*>& samples,
                                           Interner<std::string_view>& strings) {
  Interner<analysis::NodeId> used;
  for (const Sample* sample : samples) {
    for (analysis::NodeId id = stacks.node_of[sample->stack]; id != kNone && used.intern(id).is_new;)
      id = stacks.tree[id].parent;
  }
  std::vector<analysis::NodeId> nodes = std::move(used).values();
  std::ranges::sort(nodes);  // so that a prefix comes before its stacks
  const auto row_of = [&](analysis::NodeId id) {
    return id == kNone ? kNone : static_cast<uint32_t>(std::ranges::lower_bound(nodes, id) - nodes.begin());
  };

  Interner<analysis::Key> frames;
  Interner<analysis::Key> functions;
  Interner<ModuleId> modules;
  json.key("stackTable").begin_object().field("length", nodes.size());
  json.key("frame").array(nodes, [&](analysis::NodeId id) { return frames.id(stacks.tree[id].key); });
  write_nullable_column(json, "prefix", nodes,
                        [&](analysis::NodeId id) { return row_of(stacks.tree[id].parent); });
  write_frame_table(json.end_object(), stacks, frames.values(), functions);
  write_function_table(json, stacks.functions, functions.values(), modules, strings);

  constexpr std::string_view kLibraryType = "1";
  json.key("resourceTable").begin_object().field("length", modules.size()).key("lib").array(modules.values());
  json.key("name").array(modules.values(),
                         [&](ModuleId id) { return strings.id(analysis::module_name(stacks.profile, id)); });
  write_constant_column(json, "host", modules.size(), "null");
  write_constant_column(json, "type", modules.size(), kLibraryType);
  json.end_object();
  json.key("nativeSymbols").raw(R"({"length":0,"libIndex":[],"address":[],"name":[],"functionSize":[]})");

  std::vector<uint32_t> rows;
  rows.reserve(samples.size());
  for (const Sample* sample : samples) rows.push_back(row_of(stacks.node_of[sample->stack]));
  return rows;
}

}  // namespace prof::views
