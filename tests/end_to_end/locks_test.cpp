#include <catch2/catch.hpp>

#include "tests/support/product.h"

namespace prof::test {

TEST_CASE("a lock that is held over I/O is the first line of the report, with idle threads hidden") {
  using Catch::Contains;
  const Recording recording;
  const Invocation program = {.arguments = {build_path("tests/workloads/lock_held_over_io"), "6"}};
  const double true_seconds = std::stod(output_of(recording.record(program, {"--wall"})));

  const FoldedStacks kept = recording.folded({"--metric", "wall", "--hide-idle"});
  const FoldedStacks all = recording.folded({"--metric", "wall"});
  CAPTURE(all);
  CHECK(kept.seconds("db_query") == Approx(all.seconds("db_query")));
  CHECK(kept.seconds("db_query") > true_seconds / 2);
  CHECK(kept.seconds("await_work") < all.seconds("await_work"));

  const std::string report =
      run_prof({"report", recording.file(), "--locks", "--hide-idle", "--limit", "1"}).out;
  CHECK_THAT(report,
             Contains("Hidden:") && Contains("pool-idle") && Contains("db_query at lock_held_over_io.c:") &&
                 Contains("pthread_mutex_lock(&database);") && Contains("in [waiting: clock_nanosleep]"));
}

}  // namespace prof::test
