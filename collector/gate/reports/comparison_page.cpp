#include <algorithm>

#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/reports/short_labels.h"

namespace prof::gate {
namespace {

void add_to_page(const Comparison& comparison, uint32_t root, const std::string& suffix,
                 views::DiffPage& page) {
  const auto first_change = static_cast<uint32_t>(page.changes.size());
  for (const Culprit& change : comparison.changes) {
    page.changes.push_back({change.function.label() + suffix, change.time.amount[kBase],
                            change.time.amount[kNew], change.time.change.estimate, change.time.is_proven()});
  }
  const auto first_node = static_cast<uint32_t>(page.nodes.size());
  for (const PathChange& path : comparison.paths) {
    const auto change = std::ranges::find_if(comparison.changes, [&](const Culprit& each) {
      return each.key == path.key && each.time.gained() * path.total.gained() > 0;
    });
    page.nodes.push_back({path.parent == kNone ? root : first_node + path.parent, path.function,
                          path.total.amount[kBase], path.total.amount[kNew], !path.total.is_proven(),
                          change == comparison.changes.end()
                              ? kNone
                              : first_change + static_cast<uint32_t>(change - comparison.changes.begin())});
  }
}

}  // namespace

views::DiffPage comparison_page(const ComparisonResult& result) {
  const ReportSection summary = summary_section(with_short_names(result));
  views::DiffPage page{.base_title = result.titles[kBase],
                       .new_title = result.titles[kNew],
                       .metric = gate_metric(result.metric).title,
                       .unit = result.whole.design.unit,
                       .verdict = summary.headline,
                       .banner = result.caution(),
                       .comparable = result.whole.design.can_prove()};
  // A diff's lines are its changes, which the page lists itself.
  if (result.gate) page.notes = summary.lines;
  page.notes.insert(page.notes.end(), summary.notes.begin(), summary.notes.end());
  if (result.labels.empty()) add_to_page(result.whole, kNone, "", page);
  for (const auto& [label, comparison] : result.labels) {
    page.nodes.push_back({kNone, label, comparison.sampled[kBase], comparison.sampled[kNew],
                          !comparison.evidence.total.excludes_zero()});
    add_to_page(comparison, static_cast<uint32_t>(page.nodes.size() - 1), " (" + label + ")", page);
  }
  return page;
}

}  // namespace prof::gate
