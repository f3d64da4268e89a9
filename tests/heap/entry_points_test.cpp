// Every way into an allocator counts once.
#include <catch2/catch.hpp>

#include "tests/heap/heap_run.h"

namespace prof::test {
namespace {

void check_stacks_end_in(const HeapRun& run, const std::string& function) {
  const Profile& profile = run.profile;
  for (const Sample& sample :
       analysis::heap_samples(profile, {.metric = "allocated", .functions = {function}})) {
    const Location& leaf = profile.locations[profile.stacks[sample.stack].location];
    CHECK(profile.functions[leaf.frames[0].function].name == function);
  }
  CHECK(run.figure("allocated", "main").value >= run.figure("allocated", function).value);
}

void check_functions(const Invocation& program, const std::string& allocator) {
  CAPTURE(allocator);
  const HeapRun run = record_every_allocation(program);
  check_exact(run);
  CHECK(run.truth().contains("by_mallocx") == (allocator == "jemalloc"));
  CHECK(run.truth().contains("by_tc_malloc") == (allocator == "tcmalloc"));
  CHECK(run.truth().contains("by_mi_malloc") == (allocator == "mimalloc"));
  for (const char* function : {"by_malloc", "by_calloc", "by_realloc", "by_posix_memalign"})
    check_stacks_end_in(run, function);
}

TEST_CASE("the C functions are exact on a preloaded allocator") {
  const std::string allocator = GENERATE("glibc", "jemalloc", "tcmalloc", "mimalloc", "layered_allocator");
  if (skipped_without_allocator(allocator)) return;
  check_functions(on_allocator(allocator, {heap_program("functions")}), allocator);
}

TEST_CASE("the C functions are exact on a linked allocator, and on musl") {
  const std::string allocator = GENERATE("jemalloc", "tcmalloc", "mimalloc", "musl");
  const std::string program = heap_program("functions_" + allocator);
  if (skipped_without_file(program)) return;
  check_functions({.arguments = {program}}, allocator);
}

TEST_CASE("all forms of new and delete are exact") {
  const std::string allocator = GENERATE("glibc", "jemalloc", "tcmalloc", "mimalloc", "layered_allocator");
  if (skipped_without_allocator(allocator)) return;
  CAPTURE(allocator);
  const HeapRun run = record_every_allocation(on_allocator(allocator, {heap_program("operators")}));
  check_exact(run);
  CHECK(run.truth().size() == 12);
  for (const auto& row : run.truth()) check_stacks_end_in(run, row.first);
}

// Debian's mimalloc aborts instead, with or without prof.
TEST_CASE("a failing new calls its handler and throws, and what follows is exact") {
  const std::string allocator = GENERATE("glibc", "jemalloc", "tcmalloc", "layered_allocator");
  if (skipped_without_allocator(allocator)) return;
  CAPTURE(allocator);
  check_exact(record_every_allocation(on_allocator(allocator, {heap_program("operators"), "fail"})));
}

TEST_CASE("a C++ plugin of a C program gets the operator new that it would have had") {
  const std::string allocator = GENERATE("glibc", "jemalloc");
  const std::string plugin = GENERATE("libplugin.so", "libplugin_with_new.so");
  const std::string binding = GENERATE("lazy", "now", "deep");
  if (skipped_without_allocator(allocator)) return;
  CAPTURE(allocator, plugin, binding);
  const Invocation program =
      on_allocator(allocator, {heap_program("scenes"), "plugin", heap_program(plugin), binding});
  const HeapRun run = record_every_allocation(program);
  CHECK(run.outcome.out == output_of(program));
  // This one calls glibc's malloc, a second allocator, which prof does not follow.
  if (allocator == "jemalloc" && plugin == "libplugin_with_new.so" && binding == "deep") return;
  check_exact(run);
}

TEST_CASE("allocations count from before any constructor") {
  const std::string allocator = GENERATE("glibc", "jemalloc", "tcmalloc", "mimalloc");
  if (skipped_without_allocator(allocator)) return;
  CAPTURE(allocator);
  check_exact(record_every_allocation(on_allocator(allocator, {heap_program("early")})));
}

TEST_CASE("a program's own dl_iterate_phdr may allocate") {
  check_exact(record_every_allocation({.arguments = {heap_program("own_iterator")}}));
}

}  // namespace
}  // namespace prof::test
