// diff, check and compare on saved heap profiles.
#include "tests/gate/workspace.h"

namespace prof::test {
namespace {

using Catch::Contains;

// Blocks of 1,000 bytes: `parsed` are freed after the peak, and `cached` never.
Profile heap_of(int parsed, int cached, uint32_t interval = 1) {
  ProfileBuilder builder;
  builder.folded("main;work 10");
  builder.blocks("main;parse:12;xmalloc " + std::to_string(parsed), 1000, interval);
  if (cached > 0) builder.blocks("main;cache:30;xmalloc " + std::to_string(cached), 1000, interval);
  builder.blocks("main;parse:12;xmalloc " + std::to_string(-parsed), 1000, interval);
  return builder.build();
}

}  // namespace

TEST_CASE("diff gives each heap metric in its unit, in every form") {
  const Workspace here;
  here.save("a.prof", heap_of(1000, 200));
  here.save("b.prof", heap_of(1000, 500));
  for (const char* metric : {"allocated", "peak", "leaked", "live"}) {
    const nlohmann::json result = here.json(0, {"diff", "a.prof", "b.prof", "--metric", metric});
    CAPTURE(metric);
    CHECK(result["new_bytes"].get<double>() - result["base_bytes"].get<double>() == 300'000);
    CHECK(result["total_result"] == "grew");
    CHECK(result["blame"].at(0)["path"].at(1) == "cache");
  }
  const nlohmann::json count = here.json(0, {"diff", "b.prof", "a.prof", "--metric", "allocations"});
  CHECK(count["run_count"]["new"] == nlohmann::json{1200});
  CHECK(count["gains"].at(0)["function"] == "cache");

  for (const char* format : {"text", "markdown", "junit", "html"}) {
    CHECK_THAT(here.expect(0, {"diff", "a.prof", "b.prof", "--metric", "peak", "--format", format}).out,
               Contains("Grew: cache") && Contains("1.2 MB to 1.5 MB"));
  }
  CHECK_THAT(here.expect(2, {"diff", "base.prof", "b.prof", "--metric", "peak"}).err,
             Contains("base.prof") && Contains("--heap"));
}

TEST_CASE("diff proves a change of the heap by the variance of its own samples") {
  const Workspace here;
  const auto result_of = [&](const Profile& base, const Profile& changed) {
    here.save("a.prof", base);
    here.save("b.prof", changed);
    return here.json(0, {"diff", "a.prof", "b.prof", "--metric", "allocated"});
  };
  constexpr uint32_t kSparse = 1 << 19;
  CHECK(result_of(heap_of(100, 0, kSparse), heap_of(115, 0, kSparse))["total_result"] == "within noise");
  CHECK(result_of(heap_of(10'000, 0, kSparse), heap_of(11'500, 0, kSparse))["total_result"] == "grew");
  CHECK(result_of(heap_of(100'000, 0), heap_of(100'000, 1))["blame"].at(0)["function"] == "cache");

  // Blocks far larger than the interval are certain, even beside uncertain ones.
  const auto with_tables = [&](int tables) {
    return ProfileBuilder()
        .blocks("main;parse 1000", 100, kSparse)
        .blocks("main;table " + std::to_string(tables), 16 << 20, kSparse)
        .build();
  };
  CHECK(result_of(with_tables(2), with_tables(3))["blame"].at(0)["function"] == "table");
  // The base's sparse samples may well have missed these.
  CHECK(result_of(heap_of(100, 0, kSparse), heap_of(52'000, 20))["blame"].empty());
}

TEST_CASE("a renamed function is not blamed for the heap") {
  const Workspace here;
  here.save("a.prof", ProfileBuilder().blocks("main;load;xmalloc 500\nmain;solve;xmalloc 1000", 100).build());
  here.save("b.prof", ProfileBuilder().blocks("main;read;xmalloc 500\nmain;solve;xmalloc 1100", 100).build());
  const nlohmann::json blame = here.json(0, {"diff", "a.prof", "b.prof", "--metric", "allocated"})["blame"];
  REQUIRE(blame.size() == 1);
  CHECK(blame[0]["function"] == "solve");
}

TEST_CASE("compare gates on saved heap profiles") {
  const Workspace here;
  here.save("clean.prof", heap_of(1000, 0));
  here.save("leaky.prof", heap_of(1000, 3));
  here.save("sparse.prof", heap_of(10, 0, 1 << 19));
  CHECK(here.json(0, {"compare", "clean.prof", "clean.prof", "--metric", "leaked"})["verdict"] == "pass");
  CHECK(here.json(0, {"compare", "clean.prof", "leaky.prof", "--metric", "peak"})["verdict"] == "pass");
  CHECK(here.json(0, {"compare", "leaky.prof", "clean.prof", "--metric", "leaked"})["improved"] == true);
  CHECK_THAT(here.expect(1, {"compare", "clean.prof", "leaky.prof", "--metric", "leaked"}).out,
             Contains("Regression: leaked memory 0 B to 3.0 kB") && Contains("main > cache"));
  CHECK(here.json(1, {"compare", "sparse.prof", "sparse.prof", "--metric", "leaked",
                      "--strict"})["verdict"] == "inconclusive");
  CHECK_THAT(here.expect(2, {"compare", "clean.prof", "leaky.prof"}).err, Contains("prof diff"));
  CHECK_THAT(here.expect(2, {"compare", "clean.prof", "--metric", "peak"}).err, Contains("BASE NEW"));
  CHECK_THAT(here.expect(2, {"compare", "--base", "clean.prof", "--new", "leaky.prof"}).err,
             Contains("BASE NEW"));
}

TEST_CASE("check has budgets on the heap, of the program and of functions") {
  const Workspace here;
  Profile profile = heap_of(1500, 500);
  profile.processes[0].memory.peak_resident_bytes = 9'000'000;
  here.save("a.prof", profile);
  const std::vector<std::array<std::string, 3>> kept_and_broken = {
      {"--max-peak", "2MB", "1999999"},
      {"--max-allocated", "2MiB", "1.5MiB"},
      {"--max-allocations", "2000", "1999"},
      {"--max-leaked", "500kB", "0"},
      {"--max-live", "500kB", "400kB"},
      {"--max-resident", "9MB", "8MiB"},
      {"--max-peak", "parse=1.5MB", "parse=1MB"},
      {"--max-peak", "cache=25%", "cache=24%"},
      {"--max-allocations", "cache=500", "x*=500"},
      {"--max-leaked", "parse=0", "cache=0"}};
  for (const auto& [option, kept, broken] : kept_and_broken) {
    CHECK(here.json(0, {"check", "a.prof", option, kept})["verdict"] == "pass");
    here.expect(1, {"check", "a.prof", option, broken});
  }
  here.expect(1, {"check", "a.prof", "--metric", "leaked", "--max-share", "cache=90%"});
  CHECK_THAT(here.expect(1, {"check", "a.prof", "--max-peak", "1999999"}).out, Contains("2,000,000 B"));
}

TEST_CASE("a heap budget allows for the error of sampling") {
  const Workspace here;
  here.save("a.prof", heap_of(100, 1, 1'000'000));  // 101 MB at the peak, give or take 10
  const auto verdict = [&](int status, Words words) {
    words.insert(words.begin(), {"check", "a.prof"});
    return here.json(status, words)["verdict"];
  };
  CHECK(verdict(0, {"--max-peak", "130MB"}) == "pass");
  CHECK(verdict(0, {"--max-peak", "95MB"}) == "inconclusive");
  CHECK(verdict(1, {"--max-peak", "105MB", "--strict"}) == "inconclusive");
  CHECK(verdict(1, {"--max-peak", "75MB"}) == "fail");
  // One sample proves a leak, and none does not disprove one.
  CHECK(verdict(1, {"--max-leaked", "0"}) == "fail");
  CHECK(verdict(0, {"--max-leaked", "parse=5MB"}) == "pass");
  CHECK_THAT(here.expect(0, {"check", "a.prof", "--max-leaked", "parse=0"}).out,
             Contains("unsure") && Contains("0 B (0 B to 3.8 MB)") && Contains("--heap-interval"));
}

TEST_CASE("a heap budget applies to each label, also one that leaks nothing") {
  const Workspace here;
  ProfileBuilder builder;
  builder.labels({{"test", "clean"}}).blocks("main;parse 5\nmain;parse -5", 100);
  builder.labels({{"test", "leaky"}}).blocks("main;parse 5", 100);
  here.save("a.prof", builder.build());
  const nlohmann::json budgets =
      here.json(1, {"check", "a.prof", "--max-leaked", "0", "--per-label", "test"})["budgets"];
  REQUIRE(budgets.size() == 2);
  CHECK(budgets[0]["broken"] == false);
  CHECK(budgets[1]["value"] == 500);
  here.expect(0, {"check", "a.prof", "--max-leaked", "0", "--label", "test=clean"});
  here.expect(2, {"check", "a.prof", "--max-leaked", "0", "--label", "test=absent"});
}

TEST_CASE("a budget in the wrong unit, or on what was not recorded, is an error") {
  const Workspace here;
  here.save("a.prof", heap_of(10, 1));
  const auto error = [&](const std::string& file, Words words) {
    words.insert(words.begin(), {"check", file});
    return here.expect(2, words).err;
  };
  CHECK_THAT(error("a.prof", {"--max-cpu", "2MB"}), Contains("not a duration"));
  CHECK_THAT(error("a.prof", {"--max-peak", "2s"}), Contains("not a size"));
  CHECK_THAT(error("a.prof", {"--max-time", "parse=1s", "--metric", "peak"}), Contains("--max-peak"));
  CHECK_THAT(error("a.prof", {"--max-peak", "prase=1MB"}), Contains("did you mean 'parse'"));
  CHECK_THAT(error("base.prof", {"--max-leaked", "0"}), Contains("--heap"));
  CHECK_THAT(error("base.prof", {"--max-resident", "1GB"}), Contains("no resident memory"));
}

TEST_CASE("a heap that was not all seen does not pass") {
  const Workspace here;
  Profile unseen = heap_of(10, 0);
  unseen.summary.counters[kUnseenHeapCounter] = 1;
  here.save("unseen.prof", unseen);
  CHECK_THAT(here.expect(1, {"check", "unseen.prof", "--max-peak", "1GB"}).out,
             Contains("could not be seen"));
  here.expect(0, {"check", "unseen.prof", "--max-cpu", "1s"});
  CHECK(here.json(0, {"compare", "unseen.prof", "unseen.prof", "--metric", "peak"})["verdict"] ==
        "inconclusive");

  Profile lossy = heap_of(10, 0);
  lossy.summary.counters[kLostHeapBytesCounter] = 90'000;
  here.save("lossy.prof", lossy);
  here.save("whole.prof", heap_of(100, 0));
  CHECK(here.json(0, {"check", "lossy.prof", "--max-allocated", "50kB"})["verdict"] == "inconclusive");
  CHECK(here.json(0, {"compare", "lossy.prof", "whole.prof", "--metric", "allocated"})["verdict"] ==
        "inconclusive");
}

}  // namespace prof::test
