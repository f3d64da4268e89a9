#pragma once

#include "collector/gate/comparison.h"
#include "collector/gate/reports/ci_report.h"

namespace prof::gate {

// The tables of functions and of call paths, cut to `rows`. Empty ones are left out.
std::vector<views::Table> change_tables(const Comparison& comparison, size_t rows);

// Leaves out the template arguments of a long name.
std::string short_name(const std::string& name);

// "main > run > parse", with the middle of a long path left out.
std::string path_text(const std::vector<std::string>& names);

}  // namespace prof::gate
