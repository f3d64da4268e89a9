// Writes what web/comparison.js reads.
#include <cmath>

#include "collector/analysis/short_names.h"
#include "collector/base/interner.h"
#include "collector/base/text.h"
#include "collector/views/page/assets.h"
#include "collector/views/page/document.h"
#include "collector/views/page/page.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// The nodes after a root that holds them all.
std::vector<DiffPageNode> rooted_diff_nodes(const std::vector<DiffPageNode>& nodes) {
  std::vector<DiffPageNode> rooted(1);
  for (DiffPageNode node : nodes) {
    if (node.parent == kNone) {
      rooted[0].base_amount += node.base_amount;
      rooted[0].new_amount += node.new_amount;
    }
    node.parent = node.parent == kNone ? 0 : node.parent + 1;
    rooted.push_back(std::move(node));
  }
  return rooted;
}

void write_diff_names(JsonWriter& json, const std::vector<std::string_view>& names) {
  std::vector<std::string> shortened = analysis::short_names(names);
  for (size_t id = 0; id < names.size(); ++id) {
    if (shortened[id] == names[id]) shortened[id].clear();
  }
  json.key("functionNames").array(names, terminal_text);
  json.key("shortNames").array(shortened, terminal_text);
}

}  // namespace

std::string diff_page(const DiffPage& diff) {
  PageHeading heading{diff.base_title + " → " + diff.new_title, diff.notes};
  if (!diff.verdict.empty()) heading.statement.insert(heading.statement.begin(), diff.verdict);
  if (!diff.banner.empty()) heading.warnings.push_back(diff.banner);
  const std::vector<DiffPageNode> nodes = rooted_diff_nodes(diff.nodes);
  Interner<std::string_view> names;
  const auto whole = [&](double amount) {
    return std::llround(amount * (diff.unit == Unit::nanoseconds ? 1e9 : 1));
  };

  StringOutput text;
  JsonWriter json(text);
  json.begin_object();
  write_page_heading(json, heading);
  json.field("metric", terminal_text(diff.metric)).field("comparable", diff.comparable);
  json.field("unit", style_of(diff.unit).name);
  json.key("parents").array(nodes, [](const auto& node) { return static_cast<int32_t>(node.parent); });
  json.key("functions").array(nodes, [&](const auto& node) {
    return node.parent == kNone ? -1 : int64_t{names.id(node.name)};
  });
  json.key("baseValues").array(nodes, [&](const auto& node) { return whole(node.base_amount); });
  json.key("newValues").array(nodes, [&](const auto& node) { return whole(node.new_amount); });
  json.key("withinNoise").array(nodes, [](const auto& node) { return node.within_noise ? 1 : 0; });
  json.key("changeOf").array(nodes, [](const auto& node) { return static_cast<int32_t>(node.change); });
  json.key("changes").begin_array();
  for (const DiffPageChange& change : diff.changes) {
    json.begin_object().field("function", names.id(change.name));
    json.field("before", whole(change.base_amount));
    json.field("after", whole(change.new_amount));
    json.field("share", change.share).field("proven", change.proven).end_object();
  }
  json.end_array();
  write_diff_names(json, names.values());
  json.end_object();
  return page_document({"comparison", kComparisonScript, text.text(), ""});
}

}  // namespace prof::views
