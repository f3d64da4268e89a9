#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

// Each is the code of one object.
template <class... Codes>
Outcome check_handler_code(const Codes&... codes) {
  const TempFolder folder;
  std::vector<std::string> arguments = {source_path("scripts/lib/check_library"), "handler", "1024"};
  for (const std::string& code : {std::string(codes)...}) {
    const std::string name = std::to_string(arguments.size());
    output_of({.arguments = {"cc", "-O1", "-fno-stack-protector", "-fstack-usage", "-c",
                             folder.write(name + ".c", code)},
               .directory = folder.path()});
    arguments.push_back(folder / (name + ".o"));
  }
  return run({.arguments = arguments});
}

Outcome check_library_code(const std::string& code) {
  const TempFolder folder;
  output_of({.arguments = {"cc", "-shared", "-fPIC", folder.write("library.c", code), "-o",
                           folder / "library.so", "-Wl,--as-needed", "-lm"}});
  return run({.arguments = {source_path("scripts/lib/check_library"), "exports",
                            folder.write("list", "listed\n"), folder / "library.so"}});
}

void check_refusal(const Outcome& outcome, const std::string& reason) {
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Catch::Contains(reason));
}

}  // namespace

TEST_CASE("the build refuses a handler that calls out or uses too much stack") {
  CHECK(check_handler_code("int handle(int n) { return n + 1; }").status == 0);
  check_refusal(check_handler_code("int getpid(void); int handle(void) { return getpid(); }"), "getpid");
  check_refusal(check_handler_code("int handle(int n) { volatile char b[2000]; return b[n]; }"),
                "limit is 1024");
  check_refusal(check_handler_code("int handle(int n) { volatile char b[n]; return b[0]; }"), "unbounded");
}

TEST_CASE("the handler's stack is that of its deepest chain of objects") {
  const auto function = [](const std::string& name, const std::string& calls) {
    return "int a(int), b(int), c(int); int " + name + "(int n) { volatile char s[470]; return s[n] + " +
           calls + "; }";
  };
  CHECK(check_handler_code(function("a", "b(n) + c(n)"), function("b", "1"), function("c", "1")).status == 0);
  check_refusal(check_handler_code(function("a", "b(n)"), function("b", "c(n)"), function("c", "1")),
                "limit is");
  // A chain may go on from an object that it comes back to.
  check_refusal(check_handler_code(function("a", "b(n) + c(n)"), function("b", "a(n)"), function("c", "1")),
                "limit is");
}

TEST_CASE("the build refuses a library with another dependency, export or initialiser") {
  CHECK(check_library_code("void listed(void) {}").status == 0);
  check_refusal(check_library_code("void listed(void) {} void stray(void) {}"), "stray");
  check_refusal(check_library_code("double cos(double); double listed(double x) { return cos(x); }"), "libm");
  check_refusal(check_library_code("int thrd_yield(void); int listed(void) { return thrd_yield(); }"),
                "newer glibc: GLIBC_2.28");
  check_refusal(
      check_library_code("void listed(void) {} __attribute__((used)) static void _GLOBAL__sub_I_x(void) {}"),
      "run time");
}

TEST_CASE("mlockall locks the program's memory and not ours") {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur < (8 << 20)) {
    return skip_for_machine("RLIMIT_MEMLOCK is too low for any program to lock itself");
  }
  const Recording recording;
  Invocation program{.arguments = {build_path("tests/preload/locks_memory")},
                     .ordinary_user = GENERATE(false, true)};
  // As a kernel without transparent huge pages does.
  if (GENERATE(false, true))
    program.before_exec = [] { filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL, MADV_NOHUGEPAGE); };
  const Outcome outcome = run(recording.record(program));
  INFO(outcome);
  CHECK(outcome.out == "ok\n");
  CHECK(recording.folded().has("locked_work;burn"));
}

}  // namespace prof::test
