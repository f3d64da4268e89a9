#include "collector/views/summary.h"

#include "collector/base/text.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kSummaryFunctions = 10;  // leaves the program's own last output on the screen
constexpr uint32_t kSummaryFunctionsAfterHeap = 3;

}  // namespace

std::string summary_text(ProfileSource source, const std::string& path, Terminal terminal) {
  StringOutput out;
  Printer printer(out, terminal);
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
  printer.paragraph("wrote " + path, "prof:");
  print_quality({}, quality, printer);
  for (const std::string& line : annotated) out.print("::warning::prof: {}\n", github_message(line));

  if (quality.heap) print_holders(profile, {}, view.functions, view.fold, printer);
  if (!profile.samples.empty()) {
    printer.blank_line();
    if (!is_default) printer.paragraph(capitalized(explained_title(metric)) + ":");
    printer.table(function_table(view));
  }
  if (!profile.samples.empty() || !profile.heap.empty()) {
    const std::string report = quality.heap
                                   ? more_on_heap(path)
                                   : fmt::format("prof report {}{}", shell_words({path}),
                                                 is_default ? "" : " --metric " + metric.name + " --tree");
    printer.blank_line();
    printer.paragraph(fmt::format("{}, or prof export {} -o profile.html", report, shell_words({path})),
                      "More:");
  }
  return out.text();
}

}  // namespace prof::views
