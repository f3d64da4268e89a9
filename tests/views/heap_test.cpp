// The heap metrics in the commands' output.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <regex>

#include "collector/views/summary.h"
#include "collector/views/top.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/skip.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

// A block of 999 bytes has a chance of 1 in 100.5, and so stands for 100.4 kB with an error of 99.9 kB.
// The peak is at 7 ms.
Profile sampled_heap() {
  Profile profile =
      ProfileBuilder()
          .folded("main;compute 5")
          .blocks("main:1;load:10;+std::vector<int>::reserve:99 100", 999, 100'000)
          .labels({{"phase", "late"}})
          .blocks("main:2;parse:20 300\n main:2;parse:20 -300\n main:3;parse:21 25", 999, 100'000)
          .build();
  profile.processes[0].ending = Ending::exited;
  profile.processes[0].memory = {50'000'000, 12'000, 3};
  return profile;
}

std::string squeezed(const std::string& text) { return std::regex_replace(text, std::regex(" +"), " "); }

}  // namespace

TEST_CASE("every view of a heap metric gives each figure its error") {
  const SavedProfile saved(sampled_heap());
  const auto report = [&](const std::vector<std::string>& options) {
    return squeezed(saved.output("report", options));
  };
  CHECK_THAT(report({"--metric", "peak"}),
             Contains("Shares are of 40.2 MB ± 2.0 MB of peak heap, at 7.0 ms") && Contains("too high") &&
                 Contains("Self Size ± Total Size ± Function") &&
                 Contains("75.0% 30.1 MB 1.7 MB 75.0% 30.1 MB 1.7 MB parse") &&
                 Contains("0.0% 0 B 100.0% 40.2 MB 2.0 MB main") && !Contains("Held at"));
  CHECK_THAT(report({"--metric", "leaked", "--tree"}),
             Contains("100.0% 12.6 MB 1.1 MB main") && Contains("20.0% 2.5 MB 499.5 kB 20.0% └ parse"));
  CHECK_THAT(report({"--metric", "allocations", "--callers", "main"}),
             Contains("42,713 ± 2,062 allocations") && Contains("23.5% 10,050 1,000 load"));
  CHECK_THAT(report({"--metric", "allocated", "--source", "parse"}),
             Contains("30.1 MB 1.7 MB 20") && Contains("2.5 MB 499.5 kB 21"));
  CHECK_THAT(report({"--at", "8ms", "--group-by", "label:phase"}),
             Contains("of live heap, at 8.0 ms") && Contains("10.0 MB 999.0 kB (no phase)") &&
                 !Contains("phase=late"));
  CHECK_THAT(report({"--metric", "leaked", "--function", "parse"}),
             Contains("uncertain by 20%: record with --heap-interval 4KiB"));
  CHECK_THAT(report({"--at", "1ms"}), Contains("No sample passes") && Contains("can be missed"));
  CHECK(run_prof({"report", saved.path, "--at", "1ms", "--metric", "peak"}).status == 2);
}

TEST_CASE("exact figures have no error, and a script's function holds what its interpreter allocates") {
  const SavedProfile saved(
      ProfileBuilder().blocks("_start@python3;load:3@/src/job.py#1;PyList_Append@python3 2", 500).build());
  const std::string report = squeezed(saved.output("report", {"--metric", "leaked"}));
  CHECK_THAT(report, Contains("100.0% 1.0 kB 100.0% 1.0 kB load job.py:1") && !Contains("±") &&
                         !Contains("PyList") && Contains("may yet free it"));
  CHECK_THAT(squeezed(saved.output("report")),
             Contains("Live at the end in") && Contains("load < _start job.py:3") && !Contains("Leaked"));
}

TEST_CASE("the summary, the plain report and info of a heap profile start with memory") {
  const SavedProfile saved(sampled_heap());
  for (const std::string& text :
       {views::summary_text(sampled_heap(), saved.path, {}), saved.output("report"), saved.output("info")}) {
    CHECK_THAT(squeezed(text),
               Contains("\nHeap: peak 40.2 MB ± 2.0 MB, leaked 12.6 MB ± 1.1 MB\n") &&
                   Contains("Resident memory: peak 50.0 MB, 12,003 page faults (3 major)") &&
                   Contains("Held at the peak by Place\n75.0% 30.1 MB 1.7 MB parse < main app.c:20\n") &&
                   Contains("Leaked by Place\n80.0% 10.0 MB 999.0 kB load < main app.c:10\n") &&
                   Contains("prof report " + saved.path + " --metric peak"));
  }
  CHECK_THAT(saved.output("report"), Contains("compute"));
  CHECK_THAT(saved.output("report", {"--metric", "cpu"}), Contains("compute") && !Contains("Held at"));
  CHECK_THAT(squeezed(views::top_screen(sampled_heap(), {.selection = {"live"}}, {}, 0)),
             Contains("2.5 MB 499.5 kB parse") && Contains("Heap: ") && !Contains("CPU time"));
  CHECK_THAT(views::top_screen(sampled_heap(), {}, {}, 0), Contains("CPU time") && !Contains("Resident"));

  const auto info = nlohmann::json::parse(saved.output("info", {"--json"}));
  CHECK(info["heap"]["peak"]["value"].get<double>() == Approx(40.16e6).epsilon(1e-3));
  CHECK(info["heap"]["peak"]["standard_error"].get<double>() == Approx(1.998e6).epsilon(1e-3));
  CHECK(info["heap"]["samples"] == 425);
  CHECK(info["heap"]["still_live"]["value"] == 0);
}

TEST_CASE("a profile without the heap gives each process's memory, and refuses the heap's views") {
  Profile profile = ProfileBuilder().folded("a 2").thread("main", "tool").folded("b 1").build();
  CHECK(nlohmann::json::parse(SavedProfile(profile).output("info", {"--json"}))["peak_resident_bytes"]
            .is_null());
  profile.processes[0].memory = {2'000'000, 100, 0};
  profile.processes[1].memory = {9'000'000, 700, 1};
  profile.processes[1].ending = Ending::killed;
  const SavedProfile saved(profile);
  CHECK_THAT(saved.output("report"), Contains("Resident memory: peak 9.0 MB, 701 page faults (1 major), in "
                                              "the largest process (tool, pid 2000)"));
  CHECK_THAT(
      squeezed(saved.output("info")),
      Contains("2.0 MB 100 0 1000 app\n") && Contains("9.0 MB 701 1 2000 tool killed, or skipped exit()\n"));
  const auto info = nlohmann::json::parse(saved.output("info", {"--json"}));
  CHECK(!info.contains("heap"));
  CHECK(info["peak_resident_bytes"] == 9'000'000);
  CHECK(info["process_list"][0]["minor_faults"] == 100);
  CHECK(info["process_list"][1]["ending"] == "killed");
  for (const std::string option : {"--growth", "--at=1s", "--metric=peak"})
    CHECK_THAT(run_prof({"report", saved.path, option}).err, Contains("record it with --heap"));
}

TEST_CASE("report --growth gives the path and its rate") {
  ProfileBuilder builder;
  for (int round = 0; round < 480; ++round)
    builder.blocks("main:1;remember:7 1\n main:2;buffer 9\n main:2;buffer -9", 300);
  const SavedProfile saved(builder.build());
  CHECK_THAT(squeezed(saved.output("report", {"--growth"})),
             Contains("1 call path keeps growing from 0 ms to 1.44 s, by 6.0 MB a minute") &&
                 Contains("6.0 MB 144.0 kB remember app.c:7\n main app.c:1\n") && !Contains("buffer"));
  CHECK_THAT(saved.output("report", {"--growth", "--function", "buffer"}),
             Contains("No call path keeps growing"));
  CHECK_THAT(saved.output("report", {"--growth", "--from", "1h"}), Contains("No selected process ran"));
}

TEST_CASE("every export has the selected heap metric") {
  const SavedProfile saved(
      ProfileBuilder().folded("main 1").blocks("main;keep 2\n main;spike 5\n main;spike -5", 1000).build());
  CHECK(saved.output("export", {"--metric", "peak"}) == "main;spike 5000\nmain;keep 2000\n");
  CHECK(saved.output("export", {"--metric", "allocations", "--prefix", "process", "--from", "2ms"}) ==
        "app;main;spike 5\n");
  CHECK_THAT(saved.output("export", {"--metric", "leaked", "-f", "svg"}),
             Contains("all (2,000 B") && !Contains("spike"));
  const auto json_of = [&](const char* format) {
    return nlohmann::json::parse(saved.output("export", {"--metric", "peak", "-f", format}));
  };
  CHECK(json_of("speedscope")["profiles"][0]["endValue"] == 7000);
  CHECK(json_of("firefox")["threads"][0]["samples"]["weight"] == nlohmann::json{2000, 5000});

  if (!is_installed("go")) return skip("go is not installed");
  const auto raw_pprof = [&](const char* metric) {
    return squeezed(output_of(
        {.arguments = {"go", "tool", "pprof", "-raw", saved.export_to("heap.pb.gz", {"--metric", metric})}}));
  };
  CHECK_THAT(
      raw_pprof("peak"),
      Contains("PeriodType: space bytes\nPeriod: 1\n") &&
          Contains("alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes[dflt]") &&
          Contains(" 5 5000 5 5000:") && Contains(" 2 2000 2 2000:"));
  CHECK_THAT(raw_pprof("allocated"), Contains("alloc_space/bytes[dflt]") && Contains(" 5 5000 0 0:"));
}

}  // namespace prof::test
