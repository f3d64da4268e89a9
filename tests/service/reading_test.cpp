// Reading what a running collector writes.
#include <csignal>

#include "tests/service/service.h"

namespace prof::test {
namespace {

using Catch::Contains;

TEST_CASE("a live file or folder is reported as growing, and as whole just after its program is killed") {
  const Recording recording;
  Invocation invocation = recording.preload(server());
  std::string& output = invocation.environment["PROF_OUTPUT"];
  if (GENERATE(false, true)) output = recording.folder() / "segments/";
  const Service service(recording, invocation);
  Outcome live;
  REQUIRE(eventually([&] {
    live = run_prof({"report", output, "--last", "1m"});
    return live.out.find("morning") != std::string::npos;
  }));
  CHECK_THAT(live.out, Contains("still growing"));
  CHECK(live.err.empty());
  CHECK_THAT(run_prof({"export", output}).err, Contains("still growing"));
  CHECK_THAT(info_of(output).json, Contains(R"("growing": true)"));

  kill(-service.program().pid(), SIGKILL);
  CHECK_THAT(info_of(output).json, Contains(R"("finished": true)"));
}

}  // namespace
}  // namespace prof::test
