#include "collector/views/summary.h"

#include "collector/base/text.h"
#include "collector/views/report/locks.h"
#include "collector/views/report/own_lines.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kSummaryFunctions = 10;  // leaves the program's own last output on the screen
constexpr uint32_t kSummaryFunctionsAfterHeap = 3;
constexpr uint64_t kFewProcesses = 4;  // as g++ starts; more make a build or a test run
constexpr uint32_t kSummaryLines = 5;  // they take the place of as many functions

// Returns whether it led with the user's lines.
bool print_hottest(const ViewContext& view) {
  Table functions = function_table(view);
  const OwnLines lines(view);
  const bool leads_with_lines = !view.quality.heap && lines.library_dominates();
  if (leads_with_lines) {
    view.printer.paragraph(lines.library_share() + ". These lines of yours called it:");
    view.printer.table(lines.table(kSummaryLines));
    view.printer.blank_line();
    functions.rows.resize(std::min<size_t>(functions.rows.size(), kSummaryFunctions - kSummaryLines));
  }
  view.printer.table(functions);
  print_template_hint(view, "report --merge-templates");
  return leads_with_lines;
}

}  // namespace

std::string summary_text(ProfileSource source, const std::string& path, Terminal terminal) {
  StringOutput out;
  Printer printer(out, report_terminal(terminal));
  const Profile& profile = source.profile();
  // A recording lists last the metric of time that it was asked for.
  const Metric* asked = &profile.metrics.front();
  for (const Metric& each : profile.metrics) {
    if (each.heap == HeapMeasure::none) asked = &each;
  }
  const Metric& metric = *asked;
  const bool is_default = asked == &profile.metrics.front();
  const ReportOptions options{
      .selection = {metric.name},
      .limit = profile.summary.heap_interval != 0 ? kSummaryFunctionsAfterHeap : kSummaryFunctions};
  const ViewContext view(source, options, printer);
  analysis::Quality quality = view.stated_quality("report --interpreter-frames");
  const auto annotated =
      under_github_actions() ? std::exchange(quality.unprofiled, {}) : std::vector<std::string>();
  for (const std::string& line : std::exchange(quality.alerts, {})) printer.alert("prof: " + line);
  printer.paragraph("wrote " + path, "prof:");
  print_quality({}, quality, printer);
  for (const std::string& line : annotated) out.print("::warning::prof: {}\n", github_message(line));

  if (quality.heap) print_holders(profile, {}, view.functions, view.fold, printer);
  std::string views = is_default ? "" : " --metric " + metric.name + " --tree";
  if (!profile.samples.empty()) {
    printer.blank_line();
    const std::string locks = lock_notice(view);
    if (!locks.empty()) {
      printer.paragraph(locks);
      printer.blank_line();
    }
    if (!is_default) printer.paragraph(capitalized(explained_title(metric)) + ":");
    if (print_hottest(view)) views += " --own-code";
    if (!locks.empty()) views = " --locks";
  }
  if (quality.processes > kFewProcesses || (quality.processes > 1 && !view.quality.alerts.empty()))
    views = " --commands";
  if (!profile.samples.empty() || !profile.heap.empty()) {
    const std::string report =
        quality.heap ? more_on_heap(path) : "prof report " + shell_words({path}) + views;
    printer.blank_line();
    printer.paragraph(fmt::format("{}, or prof view {}", report, shell_words({path})), "More:");
  }
  return out.text();
}

}  // namespace prof::views
