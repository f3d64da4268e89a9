#include "collector/views/values.h"

#include <fmt/format.h>

#include <locale>

#include "collector/base/units.h"

namespace prof::views {

std::string format_value(Unit unit, int64_t value) {
  if (unit == Unit::nanoseconds) return format_duration(value);
  if (unit == Unit::count || value < 1000) return format_count(value) + style_of(unit).weight_symbol;
  auto size = static_cast<double>(value) / 1000;
  const char* prefix = "kMGTPE";
  for (; size >= 999.95; size /= 1000) ++prefix;
  return fmt::format("{:.1f} {}B", size, *prefix);
}

std::string explained_title(const Metric& metric) {
  return metric.title + (metric.extent == Extent::interval ? ", summed over threads" : "");
}

std::string capitalized(std::string title) {
  if (!title.empty()) title[0] = std::toupper(title[0], std::locale::classic());
  return title;
}

}  // namespace prof::views
