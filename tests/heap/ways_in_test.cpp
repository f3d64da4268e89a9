// How heap recording is asked for, and what prof says where it cannot be done.
#include <catch2/catch.hpp>

#include "tests/heap/heap_run.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

Invocation leaking() { return {.arguments = {heap_program("scenes"), "leak"}}; }

void check_unseen(const HeapRun& run, const std::string& cause) {
  CAPTURE(run.outcome);
  CHECK(run.outcome.status == 0);
  CHECK(run.profile.heap.empty());
  CHECK(run.counter(kUnseenHeapCounter) >= 1);
  CHECK_THAT(run.warnings(), Catch::Contains(cause));
}

TEST_CASE("preloading the heap library records the heap") {
  const bool musl = GENERATE(false, true);
  const std::string program = heap_program(musl ? "scenes_musl" : "scenes");
  if (skipped_without_file(program)) return;
  const Recording recording;
  const Outcome outcome =
      run(recording.preload({.arguments = {program, "forked"}, .environment = {{"PROF_HEAP_INTERVAL", "1"}}},
                            musl ? "libprof-heap-musl.so" : "libprof-heap.so"));
  CHECK(outcome.err == "");
  check_exact(finish_run(recording, outcome));
}

TEST_CASE("the heap is sampled every 512 KiB by default, and only if asked for") {
  CHECK(record_heap(leaking(), {}).profile.summary.heap_interval == 512 << 10);
  const Recording recording;
  const HeapRun plain = finish_run(recording, run(recording.record(leaking())));
  CHECK(plain.profile.summary.heap_interval == 0);
  CHECK(plain.profile.heap.empty());
}

TEST_CASE("only the heap library exports functions of the allocator") {
  if (skipped_without({"nm"})) return;
  const auto exports = [](const std::string& library) {
    return output_of({.arguments = {"nm", "-D", "--defined-only", build_path("lib/" + library)}});
  };
  const std::string plain = exports("libprof.so") + exports("libprof-musl.so");
  for (const char* part : {"alloc", "memalign", " free\n", "cfree", "_Zn", "_Zd"})
    CHECK_THAT(plain, !Catch::Contains(part));
  CHECK_THAT(exports("libprof-heap.so"), Catch::Contains(" malloc\n") && Catch::Contains(" free\n"));
}

TEST_CASE("a bad heap interval is refused before the program runs") {
  const std::string interval = GENERATE("0", "-1", "", "many", "5ms", "2GiB", "99999999999999999999");
  const Recording recording;
  const Outcome outcome = run(recording.record(leaking(), {"--heap", "--heap-interval", interval}));
  CAPTURE(interval, outcome);
  CHECK(outcome.status != 0);
  CHECK(outcome.out == "");
  CHECK_THAT(outcome.err, Catch::Contains("--heap-interval"));
  CHECK(!file_exists(recording.file()));
}

TEST_CASE("a bad PROF_HEAP_INTERVAL is named, and the program runs with the default") {
  Invocation program = leaking();
  program.environment["PROF_HEAP_INTERVAL"] = "many";
  const Recording recording;
  const HeapRun preloaded = finish_run(recording, run(recording.preload(program, "libprof-heap.so")));
  CHECK(preloaded.outcome.status == 0);
  CHECK_THAT(preloaded.outcome.err, Catch::Contains("PROF_HEAP_INTERVAL"));
  CHECK(preloaded.profile.summary.heap_interval == 512 << 10);
}

TEST_CASE("an allocator inside the executable is reported") {
  check_unseen(record_every_allocation({.arguments = {heap_program("allocator_inside")}}),
               "inside its executable");
}

TEST_CASE("an allocator that is preloaded ahead of prof is reported") {
  if (skipped_without_allocator("jemalloc")) return;
  const Recording recording;
  Invocation program = recording.preload({.arguments = {heap_program("functions")}}, "libprof-heap.so");
  program.environment["LD_PRELOAD"].insert(0, heap_program("libjemalloc.so:"));
  program.environment["PROF_HEAP_INTERVAL"] = "1";
  check_unseen(finish_run(recording, run(program)), "libjemalloc.so, was loaded first");
}

TEST_CASE("a sanitizer's allocator is reported and left alone") {
  const Invocation program{
      .arguments = {build_path(std::string("tests/programs/") + GENERATE("asan_build", "tsan_build"))}};
  const HeapRun recorded = record_every_allocation(program);
  if (recorded.outcome.out != "ok\n" && run(program).out != "ok\n")
    return skip_for_machine("the sanitizer cannot start on this kernel");
  CHECK(recorded.outcome.out == "ok\n");
  check_unseen(recorded, "sanitizer");
}

}  // namespace
}  // namespace prof::test
