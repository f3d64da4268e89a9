#include <map>
#include <set>

#include "collector/analysis/hints.h"
#include "collector/analysis/scripts.h"
#include "collector/views/report/source_file.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kSourceContextLines = 3;  // as in a diff
constexpr size_t kLongestShownGap = 4;     // fewer lines are shown rather than marked as skipped

struct LineCost {
  int64_t self = 0;
  Figure total;
};
using LineCosts = std::map<size_t, LineCost>;

// By file, since a function may include another file's code.
std::map<std::string_view, LineCosts> line_costs_of(const ViewContext& view,
                                                    const std::function<bool(FunctionId)>& is_wanted) {
  Interner<std::pair<std::string_view, uint32_t>> lines;
  const analysis::Key elsewhere = lines.id({"", kNone});
  const auto key_of = [&](const analysis::Frame& frame) {
    const auto& [id, file, line] = frame.source;
    if (!is_wanted(id)) return elsewhere;
    return lines.id({file.empty() ? view.profile.functions[id].file : file, line});
  };
  const auto costs_of = [&](std::span<const Sample> samples) {
    const analysis::CostTree tree(view.profile, samples, key_of, view.fold);
    return tree.costs_by_key(lines.size());
  };
  const std::vector<analysis::Cost> costs = costs_of(view.samples);
  const std::vector<analysis::Cost> variances =
      view.variances ? costs_of(view.variances->samples) : std::vector<analysis::Cost>(costs.size());
  std::map<std::string_view, LineCosts> files;
  for (analysis::Key key = elsewhere + 1; key < lines.size(); ++key)
    files[lines[key].first][lines[key].second] = {costs[key].self, {costs[key].total, variances[key].total}};
  return files;
}

std::set<size_t> lines_to_show(const LineCosts& costs, size_t line_count) {
  std::set<size_t> shown;
  for (const auto& [line, cost] : costs) {
    if (line != 0 && line <= line_count) {
      size_t first = line - std::min(line - 1, kSourceContextLines);
      if (!shown.empty() && first <= *shown.rbegin() + kLongestShownGap) first = *shown.rbegin() + 1;
      for (size_t near = first; near <= std::min(line + kSourceContextLines, line_count); ++near)
        shown.insert(near);
    }
    shown.insert(line);
  }
  return shown;
}

Table source_table(const ViewContext& view, const std::string& path, const LineCosts& costs,
                   const std::vector<std::string>& text) {
  Table table{.heading = {joined(joined({"Self"}, view.headings("Total")), {"Line"}),
                          path.empty() ? "(unknown file)" : path},
              .cut = Table::Cut::end};
  const std::vector<std::string> blanks(table.heading.figures.size() - 1);
  size_t previous = 0;
  for (const size_t line : lines_to_show(costs, text.size())) {
    if (previous != 0 && line > previous + 1 && !text.empty())
      table.rows.push_back({joined(blanks, {"..."})});
    previous = line;
    Table::Row row{.figures = joined(blanks, {line == 0 ? "" : std::to_string(line)})};
    if (line == 0) row.name = "(code with no line)";
    if (line != 0 && line <= text.size()) row.name = text[line - 1];
    if (const auto cost = costs.find(line); cost != costs.end()) {
      const auto [self, total] = cost->second;
      row.figures =
          joined(joined({self > 0 ? view.percent(self) : ""}, view.cells(total)), {row.figures.back()});
      row.style = view.heat(total.value);
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string why_no_text(const ViewContext& view, const std::string& path) {
  if (!path.empty() && !analysis::is_file_name(path))
    return path + " is not a file: its code came from a string, or is built in, so its text cannot be shown";
  return fmt::format("cannot read {}{}", path,
                     view.options.source_dirs.empty() ? ": --source-dir says where to look"
                                                      : ", and the source folders have no such file");
}

void print_source_file(const ViewContext& view, const Function& function, const std::string& path,
                       const LineCosts& costs) {
  if (costs.size() == 1 && costs.contains(0)) {
    view.printer.paragraph(fmt::format("{} has no line information: {}", view.amount(costs.at(0).total.value),
                                       analysis::why_no_lines(view.profile, function)),
                           "hint:", Style::cyan);
    return;
  }
  const std::optional<SourceText> source = find_source_text(path, view.options.source_dirs);
  if (!source) {
    view.printer.paragraph(why_no_text(view, path), "hint:", Style::cyan);
    view.printer.table(source_table(view, path, costs, {}));
    return;
  }
  if (source->modified_unix_ns > view.profile.summary.start_unix_ns) {
    view.printer.paragraph(source->path + " is newer than the recording, so its lines may have moved",
                           "warning:", Style::yellow);
  }
  view.printer.table(source_table(view, source->path, costs, source->lines));
}

// Returns false if the pattern names no sampled script.
bool print_scripts(const ViewContext& view, const std::string& pattern) {
  const std::vector<Function>& functions = view.profile.functions;
  const auto is_wanted = [&](const Function& function) { return analysis::is_in_script(function, pattern); };
  const auto first = std::ranges::find_if(functions, is_wanted);
  if (first == functions.end()) return false;
  const auto files = line_costs_of(view, [&](FunctionId id) { return is_wanted(functions[id]); });
  for (const auto& [path, costs] : files) {
    view.printer.blank_line();
    print_source_file(view, *first, std::string(path), costs);
  }
  return !files.empty();
}

}  // namespace

void print_source(const ViewContext& view, const std::string& pattern) {
  if (print_scripts(view, pattern)) return;
  for (const analysis::Key key : view.find_functions(pattern)) {
    view.printer.blank_line();
    view.printer.heading(
        fmt::format("{}{}: {} self, {} total", view.functions[key].name,
                    view.functions[key].qualifier.empty() ? "" : " in " + view.functions[key].origin(),
                    view.percent(view.costs[key].self), view.percent(view.costs[key].total)));
    for (const auto& [path, costs] :
         line_costs_of(view, [&](FunctionId id) { return view.functions.key(id) == key; }))
      print_source_file(view, *view.functions[key].function, std::string(path), costs);
  }
}

}  // namespace prof::views
