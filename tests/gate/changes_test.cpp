// What a diff lists and says, and what elapsed time is made of, on profiles whose figures are known.
#include <catch2/catch.hpp>

#include "collector/gate/metrics.h"
#include "tests/gate/workspace.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

class Diff : public Workspace {
 public:
  Diff(const std::string& base, const std::string& changed) {
    save("a.prof", profile_from_folded(base));
    save("b.prof", profile_from_folded(changed));
  }

  std::string text() const { return expect(0, {"diff", "a.prof", "b.prof"}).out; }
  std::string headline() const { return split_at(text(), '\n').front(); }
  nlohmann::json result() const { return json(0, {"diff", "a.prof", "b.prof"}); }
};

std::string six_callers_of_hash(int milliseconds) {
  std::string folded = "main;solve 6000";
  for (const char* caller : {"a", "b", "c", "d", "e", "f"})
    folded += std::string("\nmain;") + caller + ";hash " + std::to_string(milliseconds);
  return folded;
}

}  // namespace

TEST_CASE("a diff lists its largest change even when it cannot prove it") {
  const Diff diff("main;parse 600\nmain;score 100\nmain;render 300",
                  "main;parse 600\nmain;score 130\nmain;render 300");
  CHECK_THAT(diff.headline(),
             StartsWith("Largest change: score +30.0%, not proven") && !Contains("within noise"));
  CHECK_THAT(diff.text(), Contains("score went from 100 ms to 130 ms (+30.0%), which is +3.0% of the total"));
  const nlohmann::json changes = diff.result()["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["result"] == "within noise");
}

TEST_CASE("an unproven change that is spread over a function's callees is that function's") {
  const Diff diff("main;solve 700\nmain;load;a 40\nmain;load;b 40\nmain;load;c 40",
                  "main;solve 700\nmain;load;a 50\nmain;load;b 50\nmain;load;c 50");
  const nlohmann::json changes = diff.result()["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["function"] == "load");
}

TEST_CASE("a diff's headline names a proven change though the total is within noise") {
  const Diff diff("main;parse 9000\nmain;score 1000\nmain;render 1000",
                  "main;parse 9000\nmain;score 1600\nmain;render 500");
  CHECK_THAT(diff.headline(),
             StartsWith("Slower: score +60.0%. Faster: render -50.0%.") && !Contains("within noise"));
  CHECK(diff.result()["gains"][0]["change"]["estimate"] == Approx(-0.5 / 11).margin(0.002));
}

TEST_CASE("nothing is faster in a build that only slowed") {
  const std::string changed =
      GENERATE("main;parse 9000\nmain;solve 1000\nexit 100", "main;parse 4400\nmain;solve 9000\nexit 100",
               "main;parse 8000\nmain;solve 2000\nexit 100");
  CHECK_THAT(Diff("main;parse 4000\nmain;solve 1000\nexit 100", changed).text(), !Contains("aster"));
}

TEST_CASE("a function with six callers is one finding") {
  const Diff diff(six_callers_of_hash(500), six_callers_of_hash(1000));
  const nlohmann::json changes = diff.result()["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["function"] == "hash");
  CHECK(changes[0]["paths"] == 6);
  CHECK(occurrences(diff.text(), "> hash") == 2);  // the finding, and its row among the paths
}

TEST_CASE("blame goes to a named caller rather than an offset, but not to the start of a thread") {
  const nlohmann::json named = Diff("main;step;app+0x10 100\nmain;step;seek 3000\nmain;solve 3000",
                                    "main;step;app+0x10 900\nmain;step;seek 3000\nmain;solve 3000")
                                   .result()["blame"][0];
  CHECK(named["function"] == "step");
  CHECK(named["new_seconds"] == Approx(3.9));
  CHECK(named["unnamed_callee"] != "");
  CHECK(Diff("start_thread;app+0x10 100\nstart_thread;solve 3000",
             "start_thread;app+0x10 900\nstart_thread;solve 3000")
            .result()["blame"][0]["function"] != "start_thread");
}

TEST_CASE("a named callee stands for an unnamed function rather than an interpreter's loop") {
  const Diff diff("main;eval 9000\nmain;eval;app+0x10 100\nmain;eval;app+0x10;deflate 100",
                  "main;eval 9000\nmain;eval;app+0x10 1000\nmain;eval;app+0x10;deflate 1000");
  const nlohmann::json blame = diff.result()["blame"];
  REQUIRE(blame.size() == 1);
  CHECK(blame[0]["function"] == "deflate");
}

TEST_CASE("a caller's figures are not quoted for a callee that went the other way") {
  const Diff diff("main;eval;app+0x10 4000\nmain;eval;app+0x20 1000\nmain;solve 9000",
                  "main;eval;app+0x10 2000\nmain;eval;app+0x20 5000\nmain;solve 9000");
  const nlohmann::json changes = diff.result()["changes"];
  REQUIRE(changes.size() == 2);
  for (const nlohmann::json& change : changes) {
    CHECK(change["function"] == "eval");
    CHECK((change["new_seconds"] > change["base_seconds"]) == (change["result"] == "slower"));
  }
}

TEST_CASE("a run that a timeout ended is cut short, unless all were") {
  const Workspace here;
  here.expect(124, {"record", "-o", "ended.prof", "--timeout", "50ms", "sleep", "600"});
  CHECK_THAT(here.expect(0, {"diff", "base.prof", "ended.prof"}).out, StartsWith("Not comparable"));
  CHECK(here.json(0, {"diff", "ended.prof", "ended.prof"})["banner"] == "");
}

TEST_CASE("a profile that was cut short gets a banner, and is left out if there are others") {
  const Workspace here;
  Profile cut = profile_from_folded("main;parse:12 500\nmain;Solver<int>::step;+hash 1000");
  cut.summary.finished = false;
  here.save("cut.prof", cut);
  CHECK_THAT(here.expect(0, {"diff", "base.prof", "cut.prof"}).out,
             StartsWith("Not comparable") && Contains("cut.prof was cut short") && !Contains("%"));
  const nlohmann::json alone = here.json(0, {"diff", "base.prof", "cut.prof"});
  CHECK(alone["total_result"] == "within noise");
  CHECK(alone["changes"].empty());

  const nlohmann::json among = here.json(0, {"diff", "--base", "base.prof", "--new", "cut.prof", "new.prof"});
  CHECK(among["run_seconds"]["new"] == nlohmann::json{5.0});
  CHECK_THAT(among["banner"], Contains("left out"));
}

TEST_CASE("each moment of elapsed time goes to the threads that ran, or else to those that waited") {
  Profile profile = profile_from_folded("main;[waiting: poll] 1");
  profile.threads.resize(4, profile.threads.front());
  const auto sample = [](ThreadId thread, int64_t from, int64_t to, SampleState state) {
    return Sample{
        to, to - from, thread, 0, kNone, state, state == SampleState::user ? kCpuMetric : kWallMetric};
  };
  profile.samples = {sample(0, 0, 400, SampleState::user), sample(0, 400, 900, SampleState::waiting),
                     sample(1, 200, 600, SampleState::user), sample(2, 0, 1000, SampleState::waiting)};
  std::vector<int64_t> values;
  for (const Sample& shared : gate::select_amounts(profile, {.metric = "elapsed"}).samples)
    values.push_back(shared.value);
  CHECK(values == std::vector<int64_t>{300, 300, 300, 100});
}

TEST_CASE("elapsed time goes to a waiting child, and to its parent's wait only when the child is gone") {
  Profile profile = profile_from_folded("[waiting: wait4] 1\n[waiting: poll] 1");
  profile.threads.resize(2, profile.threads.front());
  profile.samples = {{1000, 1000, 0, profile.samples[0].stack, kNone, SampleState::waiting, kWallMetric},
                     {900, 900, 1, profile.samples[1].stack, kNone, SampleState::waiting, kWallMetric}};
  const std::vector<Sample> shared = gate::select_amounts(profile, {.metric = "elapsed"}).samples;
  CHECK(shared.at(0).value == 100);
  CHECK(shared.at(1).value == 900);
}

}  // namespace prof::test
