#include "collector/views/report/views.h"

#include <set>

#include "collector/analysis/name_search.h"
#include "collector/analysis/sample_sums.h"
#include "collector/base/error.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::views {
namespace {

constexpr size_t kMostMatchedFunctions = 5;   // a loose pattern must not flood the screen
constexpr size_t kLongestShownCommand = 200;  // a linker's command line runs to pages

analysis::FrameFold fold_for(const Profile& profile, const ReportOptions& options) {
  std::vector<std::string> patterns;
  if (options.callers) patterns.push_back(*options.callers);
  if (options.source) patterns.push_back(*options.source);
  if (options.assembly) patterns.push_back(*options.assembly);
  return {profile, options.selection, patterns};
}

std::vector<Sample> sum_selected(ProfileSource source, const ReportOptions& options,
                                 const analysis::FrameFold& fold, std::optional<GroupSums>& groups,
                                 analysis::Quality& quality) {
  analysis::StackSums sums(source.profile());
  if (options.group_by) groups.emplace(source.profile(), *options.group_by, fold);
  const auto add = [&](std::span<const Sample> samples) {
    sums.add(samples);
    if (groups) groups->add(samples);
  };
  quality = analysis::assess_and_select(source, options.selection, add, fold.interpreter());
  if (groups) groups->finish();
  return sums.samples();
}

std::vector<Sample> sum_variances(const ViewContext& view, double scale, std::optional<GroupSums>& groups) {
  std::vector<Sample> samples;
  samples.reserve(view.heap.size());
  for (const auto& [sample, amount] : view.heap)
    samples.emplace_back(sample).value = std::llround(amount.in(view.metric.unit).variance / scale);
  if (view.options.group_by) {
    groups.emplace(view.profile, *view.options.group_by, view.fold).add(samples);
    groups->finish();
  }
  analysis::StackSums sums(view.profile);
  sums.add(samples);
  return sums.samples();
}

std::string why_no_function(const ViewContext& view, const std::string& pattern, bool is_in_profile) {
  const analysis::Selection& selection = view.options.selection;
  const std::string text = fmt::format("no sampled function matches '{}'", pattern);
  if (!is_in_profile) return text + similar_functions(view.profile, pattern);
  if (selection.filters()) return text + " within the filters";
  return text + (selection.hide_inlined ? " with --hide-inlined" : " in " + view.metric.title);
}

}  // namespace

std::string similar_functions(const Profile& profile, std::string_view pattern) {
  std::vector<std::string> names;
  for (const Function& function : profile.functions) {
    if (function.named) names.push_back(function.name);
  }
  return analysis::did_you_mean(names, pattern);
}

ViewContext::Variances::Variances(const ViewContext& view, double total)
    : scale(total / 0x1p60),
      samples(sum_variances(view, scale, groups)),
      tree(view.profile, samples, view.functions.key_of(), view.fold),
      costs(tree.costs_by_key(view.functions.size())) {}

ViewContext::ViewContext(ProfileSource whole, const ReportOptions& asked, Printer& target)
    : source(whole),
      profile(whole.profile()),
      options(asked),
      printer(target),
      metric(analysis::metric_named(profile, asked.selection.metric)),
      fold(fold_for(profile, asked)),
      samples(sum_selected(whole, asked, fold, groups, quality)),
      functions(profile, asked.signatures, asked.selection),
      tree(profile, samples, functions.key_of(), fold),
      costs(tree.costs_by_key(functions.size())) {
  if (metric.heap == HeapMeasure::none) return;
  heap = analysis::select_heap(profile, options.selection);
  const analysis::Estimate total = analysis::heap_total(heap, metric.unit);
  if (total.standard_error() >= 0.5) variances.emplace(*this, total.variance);
}

std::vector<std::string> ViewContext::cells(Figure figure) const {
  std::vector<std::string> cells = {percent(figure.value), amount(figure.value)};
  if (variances)
    cells.push_back(error_cell(metric.unit, static_cast<double>(figure.variance) * variances->scale));
  return cells;
}

std::vector<std::string> ViewContext::headings(std::string of_percentage) const {
  std::vector<std::string> cells = {std::move(of_percentage), style_of(metric.unit).heading};
  if (variances) cells.emplace_back(kErrorHeading);
  return cells;
}

std::string ViewContext::percent(int64_t value) const { return format_percent(share(value, tree.whole)); }

std::optional<Style> ViewContext::heat(int64_t value) const { return heat_style(share(value, tree.whole)); }

bool ViewContext::is_worth_showing(int64_t value) const {
  return value > 0 && 100 * share(value, tree.whole) >= min_percent();
}

Table::Row ViewContext::row(analysis::Key key, Figure figure) const {
  return {.figures = cells(figure), .name = name(key), .note = functions[key].origin(), .is_function = true};
}

std::vector<analysis::Key> ViewContext::find_functions(const std::string& pattern) const {
  const std::vector<bool> matched = analysis::match_functions(profile, pattern);
  std::set<analysis::Key> distinct;
  for (FunctionId id = 0; id < matched.size(); ++id) {
    if (matched[id] && costs[functions.key(id)].total > 0) distinct.insert(functions.key(id));
  }
  if (distinct.empty()) throw Error(why_no_function(*this, pattern, std::ranges::count(matched, true) != 0));
  std::vector<analysis::Key> keys(distinct.begin(), distinct.end());
  std::ranges::stable_sort(keys, std::greater(), [&](analysis::Key key) { return costs[key].total; });
  if (keys.size() > kMostMatchedFunctions && options.limit != 0) {
    printer.blank_line();
    printer.paragraph(fmt::format("{} functions match '{}'; these are the heaviest {} (--limit 0 shows all)",
                                  keys.size(), pattern, kMostMatchedFunctions));
    keys.resize(kMostMatchedFunctions);
  }
  return keys;
}

analysis::Quality ViewContext::stated_quality(std::string_view switch_name) const {
  analysis::Quality stated = quality;
  if (fold.interpreter().is_active())
    stated.statement.push_back(
        fmt::format("The interpreter's frames are folded; {} shows them", switch_name));
  return stated;
}

void ViewContext::print(const Table& table, size_t count) const {
  printer.blank_line();
  printer.table(table);
  if (shown_rows(count) == count) return;
  printer.paragraph(
      fmt::format("... and {} more (--limit 0 shows all)", format_count(count - shown_rows(count))));
}

std::string place_text(const analysis::FunctionIndex& functions, const SourceFrame& frame) {
  return frame.line != 0 ? fmt::format("{}:{}", base_name(frame.file), frame.line)
                         : functions[functions.key(frame.function)].origin();
}

void print_quality(const std::vector<std::string>& command, const analysis::Quality& quality,
                   Printer& printer, size_t most_unprofiled) {
  for (const std::string& line : quality.alerts) printer.alert(line);
  if (!command.empty()) {
    printer.heading("Profile of " + fit_width(terminal_text(shell_words(command)), kLongestShownCommand));
  }
  for (const std::string& line : quality.statement) printer.paragraph(line);
  for (const std::string& line : quality.warnings) printer.paragraph(line, "warning:", Style::yellow);
  const size_t shown = std::min(quality.unprofiled.size(), most_unprofiled);
  for (size_t i = 0; i < shown; ++i) printer.paragraph(quality.unprofiled[i], "warning:", Style::yellow);
  if (shown < quality.unprofiled.size()) {
    printer.paragraph(
        fmt::format("{} more were not profiled: prof info lists them", quality.unprofiled.size() - shown),
        "warning:", Style::yellow);
  }
  for (const std::string& line : quality.hints) printer.paragraph(line, "hint:", Style::cyan);
}

}  // namespace prof::views
