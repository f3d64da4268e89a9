#include "collector/views/report.h"

#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kMostUnprofiledLines = 10;  // `prof info` lists them all

void print_selection(const ViewContext& view) {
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

}  // namespace

void print_report(ProfileSource source, const ReportOptions& options, Printer& printer) {
  const Profile& profile = source.profile();
  const ViewContext view(source, options, printer);
  print_quality(profile.summary.command, view.stated_quality(), printer, kMostUnprofiledLines);
  if (options.spans) print_spans(view);
  const bool other_view =
      options.tree || options.callers || options.source || options.group_by || options.locks;
  if (options.spans && !other_view) return;

  if (view.samples.empty()) {
    if (profile.samples.empty()) return;
    printer.blank_line();
    printer.paragraph(options.selection.filters()
                          ? "No sample passes the filters."
                          : fmt::format("No sample counts as {}: try --metric {}.", view.metric.title,
                                        profile.metrics[profile.samples.front().metric].name));
    return;
  }
  print_selection(view);
  if (!other_view) print_functions(view);
  if (view.groups) print_groups(view, *view.groups);
  if (options.tree) print_tree(view);
  if (options.callers) print_callers(view, *options.callers);
  if (options.source) print_source(view, *options.source);
  if (options.locks) print_locks(view);
}

}  // namespace prof::views
