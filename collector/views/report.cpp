#include "collector/views/report.h"

#include "collector/analysis/name_search.h"
#include "collector/base/units.h"
#include "collector/views/report/own_lines.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kMostUnprofiledLines = 10;  // `prof info` lists them all

void print_heap_selection(const ViewContext& view) {
  const HeapMeasure measure = view.metric.heap;
  const bool is_early = measure == HeapMeasure::leaked && analysis::some_still_run(view.profile, view.heap);
  std::string text = fmt::format(
      "Shares are of {}{} {}{}", view.options.selection.filters() ? "the selected " : "",
      analysis::format_estimate(view.metric.unit, analysis::heap_total(view.heap, view.metric.unit)),
      view.metric.unit == Unit::count ? "" : "of ",
      is_early
          ? "memory live at the end. What is still running may yet free it: --growth shows what keeps growing"
          : view.metric.title);
  if ((measure == HeapMeasure::peak || measure == HeapMeasure::live) && view.profile.summary.runs == 1)
    text += ", at " + format_duration(view.heap.front().sample.time_ns);
  if (measure == HeapMeasure::peak && view.variances) text += fmt::format(". {}", kPeakBias);
  view.printer.blank_line();
  view.printer.paragraph(text);
}

void print_selection(const ViewContext& view) {
  if (view.metric.heap != HeapMeasure::none) return print_heap_selection(view);
  const analysis::Selection& selection = view.options.selection;
  if (!selection.filters() && &view.metric == &view.profile.metrics.front()) return;
  const int64_t whole = analysis::total_value(analysis::select_samples(view.profile, {selection.metric}));
  const std::string amount = view.amount(view.tree.whole) + " of " + explained_title(view.metric);
  view.printer.blank_line();
  view.printer.paragraph(selection.filters()
                             ? fmt::format("Shares are of the selected {} ({} of the whole)", amount,
                                           format_percent(share(view.tree.whole, whole)))
                             : "Shares are of " + amount);
}

// Names a pattern that matches nothing, if there is one.
std::string why_nothing_passes(const ViewContext& view) {
  const Profile& profile = view.profile;
  const analysis::Selection& selection = view.options.selection;
  const auto none = [](const std::vector<bool>& matched) { return std::ranges::count(matched, true) == 0; };
  const std::string text = "No sample passes the filters";
  for (const std::string& pattern : selection.functions) {
    if (!none(analysis::match_functions(profile, pattern))) continue;
    return fmt::format("{}: no function matches '{}'{}", text, pattern, similar_functions(profile, pattern));
  }
  if (!selection.processes.empty() && none(analysis::selected_processes(profile, selection))) {
    std::vector<std::string> names;
    names.reserve(profile.processes.size());
    for (const Process& process : profile.processes) names.emplace_back(analysis::process_name(process));
    const std::string& pattern = selection.processes.front();
    return fmt::format("{}: no process matches '{}'{}", text, pattern,
                       analysis::did_you_mean(names, pattern));
  }
  return text + ".";
}

void print_why_empty(const ViewContext& view) {
  const Profile& profile = view.profile;
  const bool of_heap = view.metric.heap != HeapMeasure::none;
  if (profile.samples.empty() && !view.quality.heap) return;
  view.printer.blank_line();
  if (view.options.selection.filters()) return view.printer.paragraph(why_nothing_passes(view));
  if (of_heap || profile.samples.empty())
    return view.printer.paragraph(fmt::format("No sample counts as {}.", view.metric.title));
  view.printer.paragraph(fmt::format("No sample counts as {}: try --metric {}.", view.metric.title,
                                     profile.metrics[profile.samples.front().metric].name));
}

}  // namespace

Terminal report_terminal(Terminal terminal, const analysis::Selection& selection) {
  if (terminal.columns == 0 || terminal.columns > kWidestReport) terminal.columns = kWidestReport;
  if (selection.full_names) terminal.columns = 0;
  return terminal;
}

void print_report(ProfileSource source, const ReportOptions& options, Printer& printer) {
  const Profile& profile = source.profile();
  const ViewContext view(source, options, printer);
  print_quality(profile.summary.command, view.stated_quality(), printer, kMostUnprofiledLines);
  if (options.spans) print_spans(view);
  if (options.growth) print_growth(view);
  if (options.commands) print_commands(view);
  const bool other_view = options.tree || options.callers || options.source || options.assembly ||
                          options.group_by || options.locks;
  if ((options.spans || options.growth || options.commands) && !other_view) return;
  if (options.overview_of && !other_view && view.quality.heap) {
    print_holders(profile, options.selection, view.functions, view.fold, printer);
    printer.blank_line();
    printer.paragraph(more_on_heap(*options.overview_of), "More:");
  }

  if (options.selection.hide_idle) print_hidden_threads(view);
  if (view.samples.empty()) return print_why_empty(view);
  print_selection(view);
  if (options.selection.own_code) {
    printer.blank_line();
    printer.paragraph(OwnLines(view).explanation());
  }
  if (!other_view) print_functions(view);
  if (view.groups) print_groups(view, *view.groups);
  if (options.tree) print_tree(view);
  if (options.callers) print_callers(view, *options.callers);
  if (options.source) print_source(view, *options.source);
  if (options.assembly) print_assembly(view, *options.assembly);
  if (options.locks) print_locks(view);
}

}  // namespace prof::views
