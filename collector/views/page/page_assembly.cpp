#include "collector/views/page/page_assembly.h"

#include "collector/analysis/ranking.h"
#include "collector/base/text.h"
#include "collector/views/assembly/listing.h"

namespace prof::views {
namespace {

constexpr size_t kMostEmbeddedListings = 200;
constexpr size_t kMostEmbeddedBytes = 1'000'000;
constexpr size_t kBytesOfRowFigures = 24;
// Time in callees counts for this much less. A caller's instructions tell little that its lines do not.
constexpr int64_t kCalleeDiscount = 16;

void write_listing(JsonWriter& json, const Listing& listing) {
  json.begin_object().key("problems").array(listing.problems, terminal_text);
  json.key("newerFiles").array(listing.newer_files, terminal_text).key("rows").begin_array();
  for (const auto& [kind, text, cost, address] : listing.rows) {
    json.begin_array().value(static_cast<int>(kind)).value(text).value(cost.self).value(cost.total);
    json.value(kind == Listing::Row::Kind::instruction ? fmt::format("{:x}", address) : "").end_array();
  }
  json.end_array().end_object();
}

}  // namespace

PageAssembly::PageAssembly(const Profile& profile, const ExportOptions& options)
    : profile_(profile), options_(options) {
  if (!options.embed_assembly) return;
  analysis::StackSums sums(profile);
  sums.add(analysis::select_samples(profile, options.selection));
  samples_ = sums.samples();
}

// By their numbers in the page.
std::vector<uint32_t> PageAssembly::hottest_functions(const PageTree& tree) const {
  const std::vector<analysis::Cost> costs =
      analysis::CostTree(profile_, samples_, tree.functions.key_of()).costs_by_key(tree.functions.size());
  std::map<uint32_t, int64_t> weights;
  for (uint32_t id = 0; id < tree.used_functions.size(); ++id) {
    const auto [self, total] = costs[tree.used_functions[id]];
    if (total > 0) weights[id] = self + (total - self) / kCalleeDiscount;
  }
  std::vector<uint32_t> ids;
  for (const auto& [id, weight] : analysis::heaviest_first(weights, kMostEmbeddedListings)) ids.push_back(id);
  return ids;
}

void PageAssembly::write(JsonWriter& json, const PageTree& tree) const {
  if (!options_.embed_assembly) return;
  const std::vector<uint32_t> ids = hottest_functions(tree);
  std::vector<analysis::Key> keys;
  keys.reserve(ids.size());
  for (const uint32_t id : ids) keys.push_back(tree.used_functions[id]);
  const std::vector<Listing> listings = list_assembly(profile_, samples_, tree.functions, keys,
                                                      {.folders = options_.source_dirs,
                                                       .with_source = options_.embed_source,
                                                       .full_names = options_.selection.full_names});

  json.key("assembly").begin_object().field("skid", kSkidNote).key("listings").begin_object();
  size_t room = kMostEmbeddedBytes;
  for (size_t i = 0; i < ids.size(); ++i) {
    size_t bytes = 0;
    for (const Listing::Row& row : listings[i].rows) bytes += row.text.size() + kBytesOfRowFigures;
    if (bytes > room) continue;
    room -= bytes;
    write_listing(json.key(std::to_string(ids[i])), listings[i]);
  }
  json.end_object().end_object();
}

}  // namespace prof::views
