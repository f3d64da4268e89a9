#include "collector/views/report/own_lines.h"

#include "collector/analysis/own_code.h"
#include "collector/analysis/ranking.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"
#include "collector/views/report/source_file.h"

namespace prof::views {
namespace {

constexpr size_t kWidestOwnLine = 72;  // keeps the callees in one column

analysis::FrameFold own_code_fold(const ViewContext& view) {
  analysis::Selection selection = view.options.selection;
  selection.own_code = true;
  return {view.profile, selection};
}

std::string noun_for(const Metric& metric) {
  return metric.unit == Unit::nanoseconds ? "the time" : metric.title;
}

}  // namespace

OwnLines::OwnLines(const ViewContext& view)
    : view_(view), fold_(own_code_fold(view)), own_frames_(analysis::shown_leaves(view.profile, fold_)) {
  const analysis::OwnCode own(view.profile, view.options.selection);
  for (StackId stack = 0; stack < own_frames_.size(); ++stack) {
    const bool is_folded = fold_.rule_of(stack) == analysis::FrameFold::Rule::own_code;
    if (!is_folded || !own.holds(own_frames_[stack]->function)) own_frames_[stack] = nullptr;
  }
  const std::vector<const SourceFrame*> leaves = analysis::shown_leaves(view.profile, fold_.interpreter());
  const bool hides_inlined = view.options.selection.hide_inlined;
  for (const Sample& sample : view.samples) {
    const SourceFrame* frame = own_frames_[sample.stack];
    if (frame == nullptr) {
      unowned_ += sample.value;
      continue;
    }
    if (sample.value > 0) lines_[line_of(*frame)] += sample.value;
    functions_.try_emplace(line_of(*frame), frame->function);
    const SourceFrame* leaf = leaves[sample.stack];
    if (leaf == frame || (hides_inlined && own.holds(leaf->function))) continue;
    if (const Marker marker = view.profile.functions[leaf->function].marker;
        marker == Marker::waiting || marker == Marker::runnable) {
      waited_ += sample.value;
      continue;
    }
    charged_ += sample.value;
    if (view.profile.functions[frame->function].named) charged_to_named_ += sample.value;
  }
}

OwnLines::Line OwnLines::line_of(const SourceFrame& frame) const {
  if (frame.line == 0 || frame.file.empty()) return {"", 0, view_.functions.key(frame.function)};
  return {frame.file, frame.line, kNone};
}

std::string OwnLines::library_share() const {
  return fmt::format("{} of {} is in library code", view_.percent(charged_), noun_for(view_.metric));
}

std::string OwnLines::explanation() const {
  if (lines_.empty())
    return "No sampled code counts as your own, so all frames are shown: --own PART says which is.";
  std::string text = library_share();
  text += waited_ > 0 ? fmt::format(" and {} in waits. Both count", view_.percent(waited_)) : ", and counts";
  text += " for your nearest line.";
  if (unowned_ > 0)
    text += fmt::format(" {} has no known line of yours, and is shown as it is.", view_.percent(unowned_));
  return text;
}

std::map<OwnLines::Line, std::string> OwnLines::main_callees(const std::map<Line, int64_t>& lines) const {
  std::map<Line, std::map<FunctionId, int64_t>> callees;
  for (const Sample& sample : view_.samples) {
    const SourceFrame* own = own_frames_[sample.stack];
    if (own == nullptr || !lines.contains(line_of(*own))) continue;
    FunctionId callee = kNone;
    analysis::visit_frames(view_.profile, sample.stack, fold_.interpreter(),
                           [&](const analysis::Frame& frame) {
                             if (&frame.source != own) callee = frame.source.function;
                             return &frame.source != own;
                           });
    if (callee != kNone) callees[line_of(*own)][callee] += sample.value;
  }
  std::map<Line, std::string> names;
  for (const auto& [line, values] : callees) {
    // A line of a template calls another instance in each of its own.
    std::map<std::string, int64_t> by_name;
    for (const auto& [callee, value] : values)
      by_name[analysis::template_name(view_.profile.functions[callee].name)] += value;
    const auto [name, value] = analysis::heaviest_first(by_name, 1).front();
    if (2 * value > lines.at(line)) names[line] = name;
  }
  return names;
}

Table OwnLines::table(size_t rows) const {
  const auto ranked = analysis::heaviest_first(lines_, rows);
  std::map<Line, std::string> callees = main_callees({ranked.begin(), ranked.end()});
  std::map<Line, int64_t> variances;
  for (const Sample& sample :
       view_.variances ? std::span(view_.variances->samples) : std::span<const Sample>()) {
    if (const SourceFrame* frame = own_frames_[sample.stack]) variances[line_of(*frame)] += sample.value;
  }
  const auto place_of = [](const Line& line) {
    return fmt::format("{}:{}", base_name(std::get<0>(line)), std::get<1>(line));
  };
  size_t place_width = 0;
  for (const auto& [line, value] : ranked) place_width = std::max(place_width, place_of(line).size());

  SourceLines source(view_.options.source_dirs, view_.profile.summary.start_unix_ns);
  const bool has_lines =
      std::ranges::any_of(ranked, [](const auto& row) { return std::get<1>(row.first) != 0; });
  Table table{.heading = {view_.headings("Share"), has_lines ? "Your line" : "Your function", "Mostly in"},
              .cut = Table::Cut::end};
  for (const auto& [line, value] : ranked) {
    const auto [file, number, key] = line;
    Table::Row row{
        .figures = view_.cells({value, variances[line]}), .note = callees[line], .style = view_.heat(value)};
    if (key != kNone) {
      row.name = view_.name(key);
      row.is_function = true;
    } else {
      const std::string text = source.text(file, number).value_or("");
      const std::string function = analysis::template_name(view_.profile.functions[functions_.at(line)].name);
      row.name =
          fmt::format("{:{}}  {}", place_of(line), place_width, text.empty() ? "in " + function : text);
      row.name = cut_end(terminal_text(row.name), kWidestOwnLine);
    }
    table.rows.push_back(std::move(row));
  }
  if (std::ranges::all_of(table.rows, &std::string::empty, &Table::Row::note)) table.heading.note.clear();
  return table;
}

}  // namespace prof::views
