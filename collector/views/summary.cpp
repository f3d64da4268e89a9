#include "collector/views/summary.h"

#include "collector/base/text.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kSummaryFunctions = 10;  // leaves the program's own last output on the screen

}  // namespace

std::string summary_text(ProfileSource source, const std::string& path, Terminal terminal) {
  StringOutput out;
  Printer printer(out, terminal);
  const Profile& profile = source.profile();
  // A recording lists last the metric that it was asked for.
  const Metric& metric = profile.metrics.back();
  const bool is_default = profile.metrics.size() == 1;
  const ReportOptions options{.selection = {metric.name}, .limit = kSummaryFunctions};
  const ViewContext view(source, options, printer);
  analysis::Quality quality = view.stated_quality("report --interpreter-frames");
  const auto annotated =
      under_github_actions() ? std::exchange(quality.unprofiled, {}) : std::vector<std::string>();
  printer.paragraph("wrote " + path, "prof:");
  print_quality({}, quality, printer);
  for (const std::string& line : annotated) out.print("::warning::prof: {}\n", github_message(line));

  if (!profile.samples.empty()) {
    printer.blank_line();
    if (!is_default) printer.paragraph(capitalized(explained_title(metric)) + ":");
    printer.table(function_table(view));
    printer.blank_line();
    printer.paragraph(
        fmt::format("prof report {0}{1}, or prof export {0} -o profile.html", shell_words({path}),
                    is_default ? "" : " --metric " + metric.name + " --tree"),
        "More:");
  }
  return out.text();
}

}  // namespace prof::views
