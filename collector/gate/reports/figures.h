#pragma once

#include <string>

#include "collector/gate/statistics.h"

namespace prof::gate {

std::string seconds_text(double seconds);           // "12.3 ms"
std::string amount_text(Unit unit, double amount);  // that, or "1.5 MB" or "12,345"
std::string change_text(double fraction);           // "+5.2%"
std::string range_text(const Interval& change);     // "+3.1% to +7.3%"
std::string limit_text(double fraction);            // "2%", "0.25%"

const char* json_name(Unit unit);  // "seconds", "bytes" or "count"

}  // namespace prof::gate
