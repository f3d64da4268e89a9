#include "collector/gate/reports/change_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/gate/reports/figures.h"

namespace prof::gate {

std::string estimate_text(const Interval& change, const Design& design) {
  return fmt::format("{} ({} interval {})", change_text(change.estimate), limit_text(1 - design.error_rate),
                     range_text(change));
}

std::string totals_text(const Comparison& comparison, const Interval& change) {
  const double base = mean(comparison.run_totals[kBase]);
  const Unit unit = comparison.design.unit;
  const std::string text =
      amount_text(unit, base) + " to " + amount_text(unit, mean(comparison.run_totals[kNew]));
  return base == 0 ? text : text + ", " + estimate_text(change, comparison.design);
}

std::string own_change_text(const AmountChange& time) {
  if (time.amount[kBase] == 0) return "new";
  return time.amount[kNew] == 0 ? "gone" : change_text(time.gained() / time.amount[kBase]);
}

std::string culprit_text(const Culprit& culprit, Unit unit) {
  const AmountChange& time = culprit.time;
  std::string text =
      fmt::format("{} went from {} to {} ({}), which is {} of the total ({})", culprit.function.label(),
                  amount_text(unit, time.amount[kBase]), amount_text(unit, time.amount[kNew]),
                  own_change_text(time), change_text(time.change.estimate), range_text(time.change));
  if (culprit.site.name != culprit.function.name) text += ", under " + culprit.site.name;
  return text;
}

void add_culprit_lines(const Culprit& culprit, Unit unit, const std::string& prefix,
                       std::vector<std::string>& lines) {
  lines.push_back(prefix + culprit_text(culprit, unit));
  lines.push_back("  call path: " + path_text(culprit.path) +
                  (culprit.path_count > 1 ? fmt::format(", the largest of {}", culprit.path_count) : ""));
  if (culprit.callee && !culprit.function.qualifier.ends_with(culprit.callee->label())) {
    lines.push_back(fmt::format("  clearest in a callee{}: {}",
                                culprit.callee->named ? "" : " without a name", culprit.callee->label()));
  }
  if (culprit.only_encloses) lines.emplace_back("  none of its callees stands out");
  if (culprit.is_tentative) lines.emplace_back("  more runs may name another function");
  if (!culprit.site.file.empty())
    lines.push_back(fmt::format("  source: {}:{}", culprit.site.file, culprit.site.line));
}

std::vector<Annotation> culprit_annotations(const std::vector<Culprit>& culprits, Unit unit,
                                            const std::string& headline) {
  std::vector<Annotation> annotations;
  for (const Culprit& culprit : culprits) {
    const std::string lead = annotations.empty() ? headline + ". " : "";
    annotations.push_back({lead + culprit_text(culprit, unit) + ". Call path: " + path_text(culprit.path),
                           culprit.site.file, culprit.site.line});
  }
  return annotations;
}

std::string path_text(const std::vector<std::string>& names) {
  constexpr size_t kInnermostShown = 8;
  // What comes before main, or before a script's top level, is the same in every path.
  const auto is_top_level = [](const std::string& name) {
    return name.starts_with("<module>") || name.starts_with("<main>");
  };
  size_t first = std::ranges::find_if(names, is_top_level) - names.begin();
  if (first == names.size()) first = std::ranges::find(names, "main") - names.begin();
  if (first == names.size()) first = 0;
  std::string text;
  for (size_t i = first; i < names.size(); ++i) {
    text += (i == first ? "" : " > ") + names[i];
    if (i == first && names.size() > first + kInnermostShown + 2) {
      i = names.size() - kInnermostShown - 1;
      text += fmt::format(" > ({} more)", i - first);
    }
  }
  return text;
}

}  // namespace prof::gate
