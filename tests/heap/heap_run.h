// Records a program's heap, and holds the profile to what the program says that it did.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/analysis/heap.h"
#include "tests/support/product.h"

namespace prof::test {

// A file that was built from the folder `programs`.
std::string heap_program(const std::string& name);

// Skips, and returns true, if it was not built for want of an allocator or of musl-gcc.
bool skipped_without_file(const std::string& path);

// "glibc", "jemalloc", "tcmalloc", "mimalloc" or "layered_allocator".
bool skipped_without_allocator(const std::string& allocator);
Invocation on_allocator(const std::string& allocator, const std::vector<std::string>& command);

// Of each function, the true figure of each metric.
using Truth = std::map<std::string, std::map<std::string, double>>;

struct HeapRun {
  Outcome outcome;
  Profile profile;

  Truth truth() const;
  analysis::Estimate figure(const std::string& metric, const std::string& function) const;
  uint64_t counter(const std::string& description) const;
  std::string warnings() const;
};

HeapRun finish_run(const Recording& recording, const Outcome& outcome);
HeapRun record_heap(const Invocation& program, const std::vector<std::string>& options);

// Only for a program with too few allocations to fill a ring, however slow the collector is.
HeapRun record_every_allocation(const Invocation& program);

// The program must have stated some truth.
void check_exact(const HeapRun& run, int status = 0);

}  // namespace prof::test
