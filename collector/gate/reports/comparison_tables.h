#pragma once

#include "collector/gate/benchmarks.h"
#include "collector/gate/comparison.h"
#include "collector/gate/reports/ci_report.h"

namespace prof::gate {

// The tables of functions and of call paths, cut to `rows`. Empty ones are left out.
std::vector<views::Table> change_tables(const Comparison& comparison, size_t rows);

views::Table benchmark_table(const std::vector<BenchmarkChange>& benchmarks, size_t rows);

}  // namespace prof::gate
