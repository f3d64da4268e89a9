#include "collector/views/top.h"

#include "collector/base/text.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kMostTopWarnings = 2;

// All of it for 0.
std::string first_lines(const std::string& text, size_t lines) {
  size_t end = lines == 0 ? text.size() : 0;
  for (; lines != 0 && end != text.size(); --lines) end = text.find('\n', end) + 1;
  return text.substr(0, end);
}

}  // namespace

std::string top_screen(const Profile& profile, ReportOptions options, Terminal terminal, size_t lines) {
  StringOutput out;
  Printer printer(out, terminal);
  if (lines != 0) options.limit = static_cast<uint32_t>(lines);
  ViewContext view(profile, options, printer);
  // A screen has room for only the part of the statement that is about its metric.
  const bool of_heap = view.metric.heap != HeapMeasure::none;
  view.quality.statement = of_heap ? view.quality.memory_statement : view.quality.time_statement;
  analysis::Quality quality = view.stated_quality();
  quality.hints.clear();
  if (profile.samples.empty()) quality.warnings.clear();  // a quiet service is no fault
  quality.warnings.resize(std::min(quality.warnings.size(), kMostTopWarnings));
  print_quality(profile.summary.command, quality, printer, 0);
  printer.blank_line();
  if (view.samples.empty()) {
    const bool is_quiet = profile.samples.empty() && !of_heap;
    printer.paragraph(is_quiet ? "Nothing has run." : "No sample passes the filters.");
  } else {
    printer.table(function_table(view));
  }
  return first_lines(out.text(), lines);
}

}  // namespace prof::views
