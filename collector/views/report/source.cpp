#include <map>
#include <set>

#include "collector/base/units.h"
#include "collector/views/report/source_file.h"
#include "collector/views/report/views.h"

namespace prof {
namespace {

constexpr size_t kSourceContextLines = 3;  // as in a diff
constexpr size_t kLongestShownGap = 4;     // fewer lines are shown rather than marked as skipped

using LineTimes = std::map<size_t, Times>;

// By file, since a function may include another file's code.
std::map<std::string_view, LineTimes> line_times_of(const ViewContext& view, StackTree::Key function) {
  constexpr StackTree::Key kElsewhere = 0;
  std::map<std::pair<std::string_view, uint32_t>, StackTree::Key> keys;
  const StackTree tree(view.profile, view.samples, [&](const SourceFrame& frame) {
    if (view.names.key(frame.function) != function) return kElsewhere;
    const std::string_view file =
        frame.file.empty() ? view.profile.functions[frame.function].file : frame.file;
    return keys.try_emplace({file, frame.line}, keys.size() + 1).first->second;
  });
  const std::vector<Times> times = tree.times_by_key(keys.size() + 1);
  std::map<std::string_view, LineTimes> files;
  for (const auto& [place, key] : keys) files[place.first][place.second] = times[key];
  return files;
}

std::set<size_t> lines_to_show(const LineTimes& times, size_t line_count) {
  std::set<size_t> shown;
  for (const auto& [line, time] : times) {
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

Table source_table(const ViewContext& view, const std::string& path, const LineTimes& times,
                   const std::vector<std::string>& text) {
  Table table{.heading = {{"Self", "Total", "Time", "Line"}, path.empty() ? "(unknown file)" : path}};
  size_t previous = 0;
  for (const size_t line : lines_to_show(times, text.size())) {
    if (previous != 0 && line > previous + 1 && !text.empty()) table.rows.push_back({{"", "", "", "..."}});
    previous = line;
    Table::Row row{.figures = {"", "", "", line == 0 ? "" : std::to_string(line)}};
    if (line == 0) row.name = "(code with no line)";
    if (line != 0 && line <= text.size()) row.name = text[line - 1];
    if (const auto time = times.find(line); time != times.end()) {
      const auto [self_ns, total_ns] = time->second;
      row.figures = {self_ns > 0 ? view.percent(self_ns) : "", view.percent(total_ns),
                     format_duration(total_ns), row.figures.back()};
      row.style = heat_style(share(total_ns, view.tree.total_ns()));
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

void print_source_file(const ViewContext& view, const std::string& path, const LineTimes& times) {
  if (times.size() == 1 && times.contains(0)) {
    view.printer.paragraph(
        fmt::format("{} has no line information: build with -g, or install the debug package",
                    format_duration(times.at(0).total_ns)),
        "hint:", Style::cyan);
    return;
  }
  const std::optional<SourceText> source = find_source_text(path, view.options.source_dirs);
  if (!source) {
    view.printer.paragraph(fmt::format("cannot read {}: --source-dir says where to look", path),
                           "hint:", Style::cyan);
    view.printer.table(source_table(view, path, times, {}));
    return;
  }
  if (source->modified_unix_ns > view.profile.summary.start_unix_ns) {
    view.printer.paragraph(source->path + " is newer than the recording, so its lines may have moved",
                           "warning:", Style::yellow);
  }
  view.printer.table(source_table(view, source->path, times, source->lines));
}

}  // namespace

void print_source(const ViewContext& view, const std::string& pattern) {
  for (const StackTree::Key key : view.find_functions(pattern)) {
    view.printer.blank_line();
    view.printer.heading(fmt::format("{}: {} self, {} total", view.names[key].name,
                                     view.percent(view.times[key].self_ns),
                                     view.percent(view.times[key].total_ns)));
    for (const auto& [path, times] : line_times_of(view, key))
      print_source_file(view, std::string(path), times);
  }
}

}  // namespace prof
