#include "collector/views/values.h"

#include <fmt/format.h>

#include <locale>

#include "collector/base/units.h"

namespace prof::views {

std::string format_value(Unit unit, int64_t value) {
  if (unit == Unit::nanoseconds) return format_duration(value);
  return unit == Unit::bytes ? format_size(value) : format_count(value);
}

std::string explained_title(const Metric& metric) {
  return metric.title + (metric.extent == Extent::interval ? ", summed over threads" : "");
}

std::string capitalized(std::string title) {
  if (!title.empty()) title[0] = std::toupper(title[0], std::locale::classic());
  return title;
}

}  // namespace prof::views
