#include <catch2/catch.hpp>

#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {

using Catch::Contains;

TEST_CASE("titles tell the processes of one program apart") {
  Profile profile = ProfileBuilder()
                        .thread("a", "a")
                        .folded("sync 4")
                        .thread("b", "b")
                        .folded("query 3")
                        .thread("c", "postgres")
                        .folded("accept 2")
                        .thread("d", "psql")
                        .folded("ask 1")
                        .build();
  profile.processes[0].path = profile.processes[1].path = profile.processes[2].path;
  profile.processes[0].title = "postgres: checkpointer";
  profile.processes[1].title = "postgres: app db SELECT";
  profile.processes[3].title = "client of postgres";
  const SavedProfile saved(profile);

  CHECK(saved.output("export", {"--process", "checkpointer"}) == "sync 4000\n");
  CHECK(saved.output("export", {"--process", "postgres: *"}) == "sync 4000\nquery 3000\n");
  CHECK(saved.output("export", {"--process", "postgres"}) == "sync 4000\nquery 3000\naccept 2000\n");
  CHECK(saved.output("export", {"--process", "psq"}) == "ask 1000\n");
  CHECK_THAT(saved.output("report", {"--group-by", "process"}), Contains("postgres: checkpointer (pid "));
  CHECK_THAT(saved.output("report", {"--group-by", "program"}), Contains("9.0 ms  postgres\n"));
  CHECK_THAT(saved.output("info", {"--json"}), Contains(R"("title": "postgres: checkpointer")"));
  CHECK_THAT(saved.output("export", {"--prefix", "process"}), Contains("postgres: checkpointer;sync 4000\n"));
  CHECK_THAT(saved.output("info"), Contains("postgres: checkpointer"));
  for (const char* format : {"firefox", "speedscope", "html"})
    CHECK_THAT(saved.output("export", {"-f", format}), Contains("postgres: checkpointer"));
  CHECK_THAT(output_of({{"zcat", saved.export_to("x.pb.gz")}}),
             Contains("process_title") && Contains("postgres: checkpointer"));
}

}  // namespace prof::test
