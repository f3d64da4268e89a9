#include "collector/views/values.h"

#include <fmt/format.h>

#include <locale>

#include "collector/analysis/memory.h"
#include "collector/base/units.h"

namespace prof::views {

std::string format_value(Unit unit, int64_t value) {
  if (unit == Unit::nanoseconds) return format_duration(value);
  return unit == Unit::bytes ? format_size(value) : format_count(value);
}

std::string error_cell(Unit unit, double variance) {
  const double error = std::sqrt(variance);
  return error >= 0.5 ? analysis::format_heap_value(unit, error) : "";
}

std::string explained_title(const Metric& metric) {
  return metric.title + (metric.extent == Extent::interval ? ", summed over threads" : "");
}

std::string capitalized(std::string title) {
  if (!title.empty()) title[0] = std::toupper(title[0], std::locale::classic());
  return title;
}

}  // namespace prof::views
