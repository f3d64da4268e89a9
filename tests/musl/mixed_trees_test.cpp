#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

// Builds relay.c as ./glibc and ./musl in the recording's folder. False if the test is skipped.
bool build_relays(const Recording& recording) {
  if (skipped_without({"musl-gcc"})) return false;
  for (const std::string libc : {"glibc", "musl"}) {
    output_of({.arguments = {libc == "musl" ? "musl-gcc" : "cc", "-O1", "-I" + source_path(""), "-pthread",
                             "-DWORK=in_" + libc, source_path("tests/musl/relay.c"), "-o",
                             recording.folder() / libc}});
  }
  return true;
}

void check_whole_tree(const Recording& recording, const Invocation& invocation,
                      const std::string& libraries) {
  const Outcome outcome = run(invocation);
  INFO(outcome);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == libraries);
  CHECK(outcome.err.empty());
  CHECK(recording.info().unprofiled.empty());
  const FoldedStacks folded = recording.folded();
  CHECK(folded.has("in_glibc;burn"));
  CHECK(folded.has("in_musl;burn"));
  CHECK(!folded.has("[truncated];in_musl"));
}

}  // namespace

TEST_CASE("each program of a mixed tree gets the build for its libc") {
  const Recording recording;
  if (!build_relays(recording)) return;
  for (const std::string way : {"execvp", "vfork", "posix_spawn", "syscall", "system", "popen"}) {
    INFO(way);
    check_whole_tree(recording,
                     recording.record({.arguments = {"./musl", way, "./glibc", way, "./musl"}}, {"-q"}),
                     "libprof-musl.so libprof.so libprof-musl.so ");
  }
}

TEST_CASE("a script gets the build for its interpreter") {
  const Recording recording;
  if (!build_relays(recording)) return;
  chmod(recording.folder().write("script", "#!./musl\n").c_str(), 0755);
  check_whole_tree(recording, recording.record({.arguments = {"./glibc", "execvp", "./script"}}, {"-q"}),
                   "libprof.so libprof-musl.so ");
}

TEST_CASE("either build, or both, can be preloaded into a program of either libc") {
  const Recording recording;
  if (!build_relays(recording)) return;
  const std::string for_glibc = library_path();
  const std::string for_musl = build_path("lib/libprof-musl.so");
  const auto check = [&](const std::string& first, const std::string& second, const std::string& preload,
                         const std::string& libraries) {
    Invocation invocation = recording.preload({.arguments = {first, "posix_spawn", second}});
    invocation.environment["LD_PRELOAD"] = preload;
    check_whole_tree(recording, invocation, libraries);
  };
  check("./musl", "./glibc", for_musl, "libprof-musl.so libprof.so ");
  check("./musl", "./glibc", for_glibc, "libprof.so libprof.so ");
  check("./glibc", "./musl", for_musl, "libprof-musl.so libprof-musl.so ");
  check("./musl", "./glibc", for_musl + ":" + for_glibc, "libprof-musl.so libprof.so libprof.so ");
  CHECK(recording.info().processes == 2);
}

TEST_CASE("libprof.so serves musl where the other build is missing") {
  const Recording recording;
  if (!build_relays(recording)) return;
  const std::string prof = recording.folder().copy(prof_path(), "tree/bin/prof");
  recording.folder().copy(library_path(), "tree/lib/libprof.so");
  Invocation invocation =
      recording.record({.arguments = {"./musl", "vfork", "./glibc", "vfork", "./musl"}}, {"-q"});
  invocation.arguments[0] = prof;
  check_whole_tree(recording, invocation, "libprof.so libprof.so libprof.so ");
}

}  // namespace prof::test
