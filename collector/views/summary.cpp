#include "collector/views/summary.h"

#include "collector/base/text.h"
#include "collector/views/report/locks.h"
#include "collector/views/report/own_lines.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kSummaryFunctions = 10;  // leaves the program's own last output on the screen
constexpr uint32_t kSummaryFunctionsAfterHeap = 3;
constexpr uint32_t kSummaryLines = 5;  // they take the place of as many functions
constexpr uint64_t kFewProcesses = 4;  // as g++ starts; more make a build or a test run

// What most likely answers the user's question, and then the hottest functions. Returns the options of the
// report that says more, if it is no plain one.
std::string print_hottest(const ViewContext& view) {
  Printer& printer = view.printer;
  const bool is_default = &view.metric == &view.profile.metrics.front();
  std::string more = is_default ? "" : " --metric " + view.metric.name + " --tree";
  Table functions = function_table(view);
  if (const std::string locks = lock_notice(view); !locks.empty()) {
    printer.paragraph(locks);
    printer.blank_line();
    more = " --locks";
  } else if (view.quality.processes > kFewProcesses) {
    print_leading_commands(view);
    printer.blank_line();
    more = " --commands";
  } else if (const OwnLines lines(view); !view.quality.heap && lines.library_dominates()) {
    printer.paragraph(lines.library_share() + ". This code of yours called it:");
    printer.table(lines.table(kSummaryLines));
    printer.blank_line();
    functions.rows.resize(std::min<size_t>(functions.rows.size(), kSummaryFunctions - kSummaryLines));
    more += " --own-code";
  }
  if (!is_default) printer.paragraph(capitalized(explained_title(view.metric)) + ":");
  printer.table(functions);
  print_template_hint(view, "report --merge-templates");
  return more;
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
  std::string views;
  if (!profile.samples.empty()) {
    printer.blank_line();
    views = print_hottest(view);
  }
  if (quality.processes > 1 && !view.quality.alerts.empty()) views = " --commands";
  if (!profile.samples.empty() || !profile.heap.empty()) {
    const std::string report =
        quality.heap ? more_on_heap(path) : "prof report " + shell_words({path}) + views;
    printer.blank_line();
    printer.paragraph(fmt::format("{}, or prof view {}", report, shell_words({path})), "More:");
  }
  return out.text();
}

}  // namespace prof::views
