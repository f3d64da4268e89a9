#include "collector/analysis/selection.h"

#include <catch2/catch.hpp>

#include "collector/analysis/frames.h"
#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

namespace {

// Times are powers of two, so that a total shows which stacks were selected.
int64_t selected_ms(const Selection& selection) {
  static const Profile profile = ProfileBuilder()
                                     .folded("main;parse 1")
                                     .labels({{"test", "a"}})
                                     .folded("main;parse_all;+lex 2")
                                     .thread("worker-1")
                                     .labels({{"phase", "x"}, {"test", "b"}})
                                     .folded("start;work 4")
                                     .labels({})
                                     .thread("main", "tool")
                                     .folded("main 8\n main;[waiting: read] 16")
                                     .thread("idler", "tool")
                                     .folded("start;pthread_cond_wait;[waiting: futex] 32")
                                     .build();
  return total_value(select_samples(profile, selection)) / 1'000'000;
}

}  // namespace

TEST_CASE("the metric selects states") {
  CHECK(selected_ms({}) == 15);
  CHECK(selected_ms({.metric = "wall"}) == 63);
  CHECK(selected_ms({.metric = "wall", .hide_idle = true}) == 31);
  CHECK_THROWS_WITH(select_samples(profile_from_folded("main 1"), {.metric = "wall"}),
                    Catch::Contains("--wall"));
}

TEST_CASE("processes and threads are selected by id or name") {
  CHECK(selected_ms({.processes = {"tool"}}) == 8);
  CHECK(selected_ms({.processes = {"1000"}}) == 7);
  CHECK(selected_ms({.threads = {"work"}}) == 4);
  CHECK(selected_ms({.threads = {"1001", "2000"}}) == 12);
  CHECK(selected_ms({.processes = {"app"}, .threads = {"main"}}) == 3);
}

TEST_CASE("a whole name wins over a part of one") {
  CHECK(selected_ms({.functions = {"parse"}}) == 1);
  CHECK(selected_ms({.functions = {"pars"}}) == 3);
  CHECK(selected_ms({.functions = {"p*e*l"}}) == 2);
  CHECK(selected_ms({.functions = {"*ars"}}) == 0);
  CHECK(selected_ms({.functions = {"lex", "start"}}) == 6);
}

TEST_CASE("labels need any value of every key") {
  CHECK(selected_ms({.labels = {"test"}}) == 6);
  CHECK(selected_ms({.labels = {"test=a"}}) == 2);
  CHECK(selected_ms({.labels = {"test=a", "test=b"}}) == 6);
  CHECK(selected_ms({.labels = {"test", "phase=x"}}) == 4);
  CHECK(selected_ms({.labels = {"test="}}) == 0);
}

TEST_CASE("a time range cuts a wait") {
  Profile profile = profile_from_folded("main;[waiting: read] 1");
  profile.samples[0].time_ns = profile.samples[0].value = 100;
  CHECK(total_value(select_samples(profile, {.metric = "wall", .from_ns = 20, .to_ns = 50})) == 30);
  CHECK(selected_ms({.processes = {"tool"}, .from_ns = 2'000'000, .to_ns = 5'000'000}) == 3);
}

}  // namespace prof
