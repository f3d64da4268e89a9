// Sampled figures against the truth. scripts/bench measures how often they lie within their stated errors.
#include <catch2/catch.hpp>
#include <cmath>

#include "tests/heap/heap_run.h"

namespace prof::test {
namespace {

constexpr int kChurnInterval = 8192;

// The variance of so many bytes is at most their product with the interval. By Bernstein's inequality, an
// estimate is further off than this once in 100 million times.
double margin_for(double bytes) { return 6.5 * std::sqrt(bytes * kChurnInterval) + 14.0 * kChurnInterval; }

// It takes some 23,000 samples, which a ring can hold.
void check_churn(const std::string& allocator, int threads) {
  CAPTURE(allocator, threads);
  const HeapRun run =
      record_heap(on_allocator(allocator, {workload_path("allocation_churn"), std::to_string(16 / threads),
                                           std::to_string(threads)}),
                  {"-F", "10000", "--heap-interval", std::to_string(kChurnInterval)});
  CAPTURE(run.outcome, run.warnings());
  const Truth truth = run.truth();
  REQUIRE(truth.size() == 8);
  for (const auto& row : truth) {
    for (const char* metric : {"allocated", "peak", "leaked"}) {
      INFO(metric << " of " << row.first);
      const double bytes = row.second.at(metric);
      CHECK(run.figure(metric, row.first).value == Approx(bytes).margin(bytes == 0 ? 0 : margin_for(bytes)));
    }
  }

  // For small blocks that bound is the variance.
  const auto& tiny = truth.at("tiny_temporaries");
  CHECK(run.figure("allocations", "tiny_temporaries").value == Approx(tiny.at("allocations")).epsilon(0.1));
  CHECK(run.figure("allocated", "tiny_temporaries").variance ==
        Approx(tiny.at("allocated") * kChurnInterval).epsilon(0.1));
}

TEST_CASE("each function's bytes are within the error of the truth, on each allocator") {
  const std::string allocator = GENERATE("glibc", "jemalloc", "tcmalloc", "mimalloc");
  if (skipped_without_allocator(allocator)) return;
  check_churn(allocator, 1);
  check_churn(allocator, 8);
}

TEST_CASE("a request that passes through several of an allocator's functions has the chance of one") {
  check_churn("layered_allocator", 1);
}

}  // namespace
}  // namespace prof::test
