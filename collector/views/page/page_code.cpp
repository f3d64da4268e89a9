#include "collector/views/page/page_code.h"

#include <map>

#include "collector/analysis/scripts.h"
#include "collector/base/text.h"
#include "collector/views/page/source_excerpts.h"

namespace prof::views {
namespace {

// Empty where it is the whole name, as most are.
std::string short_name_text(const analysis::FunctionIndex::Entry& entry) {
  return entry.name == entry.whole_name ? "" : terminal_text(entry.name);
}

void write_page_templates(JsonWriter& json, const Profile& profile, const PageTree& tree, bool signatures) {
  analysis::FunctionIndex merged(profile, signatures, analysis::FunctionIndex::Templates::merged);
  merged.shorten_names();
  std::map<analysis::Key, std::vector<uint32_t>> instances;
  for (uint32_t id = 0; id < tree.used_functions.size(); ++id) {
    const analysis::FunctionIndex::Entry& entry = tree.functions[tree.used_functions[id]];
    const analysis::Key key = merged.key(static_cast<FunctionId>(entry.function - profile.functions.data()));
    if (merged[key].whole_name != entry.whole_name) instances[key].push_back(id);
  }
  json.key("templates").begin_array();
  for (const auto& [key, ids] : instances) {
    json.begin_object().field("name", terminal_text(merged[key].whole_name));
    json.field("shortName", short_name_text(merged[key]))
        .field("qualifier", terminal_text(merged[key].qualifier));
    json.key("instances").array(ids, std::identity()).end_object();
  }
  json.end_array();
}

}  // namespace

// The page colours functions by their module, so the scripts that are not the user's get one of their own.
void write_page_modules(JsonWriter& json, ColumnWriter& columns, const Profile& profile,
                        const PageTree& tree) {
  Interner<std::pair<ModuleId, bool>> modules;
  columns.indexes(tree.used_functions.values(), [&](analysis::Key key) {
    const Function& function = *tree.functions[key].function;
    const bool is_library = analysis::is_script(function) &&
                            analysis::owner_of_script(function.file) != analysis::ScriptOwner::user;
    return function.module == kNone ? kNone : modules.id({function.module, is_library});
  });
  json.key("modules").begin_array();
  for (const auto& [id, is_library] : modules.values()) {
    json.begin_object().field("path",
                              terminal_text(profile.modules[id].path) + (is_library ? " libraries" : ""));
    json.field("synthetic", profile.modules[id].kind == ModuleKind::synthetic).end_object();
  }
  json.end_array();
}

void write_page_code(JsonWriter& json, const Profile& profile, const PageTree& tree,
                     const ExportOptions& options) {
  const std::vector<analysis::Key>& keys = tree.used_functions.values();
  json.key("functionNames").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].whole_name);
  });
  json.key("shortNames").array(keys, [&](analysis::Key key) { return short_name_text(tree.functions[key]); });
  json.key("functionQualifiers").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].qualifier);
  });
  json.key("functionPlaces").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].place);
  });
  write_page_templates(json, profile, tree, options.signatures);
  const analysis::Selection& selection = options.selection;
  json.key("opensWith")
      .begin_object()
      .field("ownCode", selection.own_code)
      .field("hideInlined", selection.hide_inlined);
  json.field("mergeTemplates", selection.merge_templates)
      .field("fullNames", selection.full_names)
      .end_object();

  const auto excerpts = options.embed_source ? source_excerpts(tree, options.source_dirs)
                                             : std::vector<SourceExcerpt>(tree.files.size());
  json.field("hasSource", options.embed_source).key("files").begin_array();
  for (size_t file = 0; file < tree.files.size(); ++file) {
    json.begin_object().field("path", terminal_text(tree.files[file]));
    json.field("isFile", analysis::is_file_name(tree.files[file]));
    json.field("isNewer", excerpts[file].modified_unix_ns > profile.summary.start_unix_ns)
        .key("lines")
        .begin_object();
    for (const auto& [line, text] : excerpts[file].lines) json.field(std::to_string(line), text);
    json.end_object().end_object();
  }
  json.end_array();
}

void write_tree_columns(ColumnWriter& columns, const PageTree& tree) {
  const std::vector<analysis::Key>& keys = tree.used_functions.values();
  columns.amounts(keys, [&](analysis::Key key) {
    return analysis::marks_unknown_frames(*tree.functions[key].function) ? 1 : 0;
  });
  const std::vector<PageTree::Place>& places = tree.places.values();
  columns.indexes(places, [](const auto& place) { return place.function; });
  columns.amounts(places, [](const auto& place) { return place.inlined ? 1 : 0; });
  columns.amounts(places, [](const auto& place) { return place.own ? 1 : 0; });
  columns.indexes(places, [](const auto& place) { return place.file; });
  columns.amounts(places, [](const auto& place) { return place.line; });
  for (const PageTree::Paths* paths : {&tree.whole, &tree.folded}) {
    // The distance to the parent, which is mostly 1. So is the root's, as kNone wraps.
    uint32_t index = 0;
    columns.indexes(paths->nodes, [&](const auto& node) { return index++ - node.parent; });
    columns.indexes(paths->nodes, [](const auto& node) { return node.key; });
  }
  columns.indexes(tree.folded_nodes, std::identity());
}

}  // namespace prof::views
