#include "tests/heap/heap_run.h"

#include <catch2/catch.hpp>
#include <iterator>
#include <sstream>

#include "collector/profile/reader.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

std::string allocator_path(const std::string& allocator) { return heap_program("lib" + allocator + ".so"); }

}  // namespace

std::string heap_program(const std::string& name) { return build_path("tests/heap/programs/" + name); }

bool skipped_without_file(const std::string& path) {
  if (file_exists(path)) return false;
  skip(path + " needs a package that scripts/test installs");
  return true;
}

bool skipped_without_allocator(const std::string& allocator) {
  return allocator != "glibc" && skipped_without_file(allocator_path(allocator));
}

Invocation on_allocator(const std::string& allocator, const std::vector<std::string>& command) {
  Invocation program{.arguments = command};
  if (allocator != "glibc") program.environment["LD_PRELOAD"] = allocator_path(allocator);
  return program;
}

// The rows are those of programs/truth.h, or those of allocation_churn, which also knows its peak.
Truth HeapRun::truth() const {
  Truth rows;
  for (const std::string& line : split_at(outcome.out, '\n')) {
    std::istringstream fields(line);
    std::string function;
    fields >> function;
    const std::vector<double> figures(std::istream_iterator<double>(fields), {});
    if (figures.size() < 3) continue;
    rows[function] = {{"allocations", figures[0]}, {"allocated", figures[1]}, {"leaked", figures.back()}};
    if (figures.size() == 4) rows[function]["peak"] = figures[2];
  }
  return rows;
}

analysis::Estimate HeapRun::figure(const std::string& metric, const std::string& function) const {
  return analysis::heap_total(profile, {.metric = metric, .functions = {function}});
}

uint64_t HeapRun::counter(const std::string& description) const {
  const auto found = profile.summary.counters.find(description);
  return found == profile.summary.counters.end() ? 0 : found->second;
}

std::string HeapRun::warnings() const {
  std::string text;
  for (const std::string& warning : profile.summary.warnings) text += warning + '\n';
  return text;
}

HeapRun finish_run(const Recording& recording, const Outcome& outcome) {
  CAPTURE(outcome);
  REQUIRE(file_exists(recording.file()));
  return {outcome, read_profile(recording.file())};
}

HeapRun record_heap(const Invocation& program, const std::vector<std::string>& options) {
  const Recording recording;
  std::vector<std::string> all_options{"-q", "--heap"};
  all_options.insert(all_options.end(), options.begin(), options.end());
  return finish_run(recording, run(recording.record(program, all_options)));
}

HeapRun record_every_allocation(const Invocation& program) {
  return record_heap(program, {"--heap-interval", "1"});
}

void check_exact(const HeapRun& run, int status) {
  const Truth truth = run.truth();
  {
    CAPTURE(run.outcome);
    REQUIRE(run.outcome.status == status);
    REQUIRE(!truth.empty());
  }
  CAPTURE(run.warnings());
  for (const auto& row : truth) {
    for (const auto& expected : row.second) {
      INFO(expected.first << " of " << row.first);
      const analysis::Estimate estimate = run.figure(expected.first, row.first);
      CHECK(estimate.value == expected.second);
      CHECK(estimate.variance == 0);
    }
  }
}

}  // namespace prof::test
