#include "collector/views/heap_text.h"

#include "collector/base/units.h"

namespace prof::views {

std::string path_text(const analysis::FunctionIndex& functions, std::span<const SourceFrame* const> frames) {
  std::string text = frames.empty() ? "(many small paths together)" : "";
  for (const SourceFrame* frame : frames) {
    if (!text.empty()) text += " < ";
    text += functions[functions.key(frame->function)].name;
  }
  return text;
}

RateUnit rate_unit_for(Stretch stretch) {
  constexpr double kHalfAnHour = 1800;
  if (to_seconds(stretch.end_ns - stretch.start_ns) < kHalfAnHour) return {60, "a minute", "Per minute"};
  return {3600, "an hour", "Per hour"};
}

}  // namespace prof::views
