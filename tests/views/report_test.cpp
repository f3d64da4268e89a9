#include "collector/views/report.h"

#include <catch2/catch.hpp>

#include "collector/base/text.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/files.h"
#include "tests/support/strings.h"

namespace prof {

using namespace views;

namespace {

using Catch::Contains;

std::string report_of(const Profile& profile, const ReportOptions& options, Terminal terminal = {}) {
  StringOutput out;
  Printer printer(out, terminal);
  print_report(profile, options, printer);
  return out.text();
}

Profile sorting_profile() {
  return profile_from_folded(R"(
      main:2;sort:5;sort:5;sort:6;+less:9 50
      main:2;sort:5;sort:4 10
      main:2;sort:7;copy@libc 10
      main:3;load;copy@libc 30)");
}

}  // namespace

TEST_CASE("a recursive function counts once in its total") {
  CHECK_THAT(report_of(sorting_profile(), {}),
             Catch::StartsWith("Profile of app\n100 samples") && Catch::EndsWith(R"(
 Self     Time   Total     Time  Function  Module
50.0%  50.0 ms   50.0%  50.0 ms  less      app
40.0%  40.0 ms   40.0%  40.0 ms  copy      libc
10.0%  10.0 ms   70.0%  70.0 ms  sort      app
 0.0%     0 ms  100.0%   100 ms  main      app
 0.0%     0 ms   30.0%  30.0 ms  load      app
)"));
  CHECK_THAT(report_of(sorting_profile(), {.sort_by_total = true, .limit = 1}),
             Contains("main      app\n... and 4 more"));
}

TEST_CASE("the tree indents only where it forks") {
  CHECK_THAT(report_of(sorting_profile(), {.tree = true}), Contains(R"(
 Total     Time   Self  Call tree           Module
100.0%   100 ms         main                app
 70.0%  70.0 ms         ├ sort              app
 60.0%  60.0 ms  10.0%  │ ├ sort            app
 50.0%  50.0 ms         │ │ sort            app
 50.0%  50.0 ms  50.0%  │ │ less (inlined)  app
 10.0%  10.0 ms  10.0%  │ └ copy            libc
 30.0%  30.0 ms         └ load              app
 30.0%  30.0 ms  30.0%    copy              libc
)"));
  CHECK_THAT(report_of(sorting_profile(), {.tree = true, .min_percent = 40}), !Contains("load"));
  CHECK_THAT(report_of(sorting_profile(), {.tree = true, .depth = 2}), Contains("load") && !Contains("copy"));
}

TEST_CASE("callers and callees add up to the function's total") {
  CHECK_THAT(report_of(sorting_profile(), {.callers = "copy"}), Contains(R"(
40.0%  40.0 ms  copy                        libc
30.0%  30.0 ms  ├ load                      app
30.0%  30.0 ms  │ main                      app
10.0%  10.0 ms  └ sort                      app
10.0%  10.0 ms    main                      app
)"));
  CHECK_THAT(report_of(sorting_profile(), {.callers = "sort"}),
             Contains("70.0%  70.0 ms  main") && Contains(R"(
10.0%  10.0 ms  (self)
50.0%  50.0 ms  less           app
10.0%  10.0 ms  copy           libc
)"));
  CHECK_THROWS_WITH(report_of(sorting_profile(), {.callers = "nope"}), "no sampled function matches 'nope'");
}

TEST_CASE("source is shown with the time per line") {
  const test::TempFolder folder;
  folder.write("app.c", "one\ntwo\nthree\nfour\n\tfive\x1b\nsix\nseven\n");
  CHECK_THAT(report_of(sorting_profile(), {.source = "sort", .source_dirs = {folder.path()}}), Contains(R"(
                          3  three
10.0%  10.0%  10.0 ms     4  four
       60.0%  60.0 ms     5      five\x1b
       50.0%  50.0 ms     6  six
)") && Contains("is newer than the recording"));
  CHECK_THAT(report_of(sorting_profile(), {.source = "sort"}),
             Contains("cannot read app.c") && Contains("60.0%  60.0 ms     5\n"));
}

TEST_CASE("signatures tell overloads apart") {
  Profile profile = profile_from_folded("a 3\n b 1");
  profile.functions = {{.name = "f", .signature = "f(int)"}, {.name = "f", .signature = "f(long)"}};
  CHECK_THAT(report_of(profile, {}), Contains("100.0%  4.0 ms  f\n"));
  CHECK_THAT(report_of(profile, {.signatures = true}), Contains("75.0%  3.0 ms  f(int)\n"));
}

TEST_CASE("lock waits are listed by call path, without other waits") {
  const Profile profile = profile_from_folded(R"(
      main;write_log:12;pthread_mutex_lock;[waiting: futex] 30
      main;write_log:20;pthread_mutex_lock;[waiting: futex] 10
      main;next_job;pthread_cond_wait;[waiting: futex] 35
      main;[waiting: poll] 25)");
  CHECK_THAT(report_of(profile, {.selection = {"wall"}, .locks = true}),
             Contains("locks took 40.0 ms (40.0%)") && !Contains("next_job") && Contains(R"(
30.0%  30.0 ms  [waiting: futex]
                  pthread_mutex_lock         app
                  write_log                  app.c:12
)"));
}

TEST_CASE("time is grouped by label, and spans by name") {
  Profile profile = ProfileBuilder().folded("main 1").labels({{"test", "a"}}).folded("main;f 3").build();
  profile.spans = {{0, "load", 0, 1'000'000}, {0, "load", 0, 3'000'000}};
  CHECK_THAT(report_of(profile, {.group_by = "label:test"}),
             Contains("75.0%  3.0 ms  test=a") && Contains("25.0%  1.0 ms  (no test)"));
  CHECK_THAT(report_of(profile, {.selection = {.labels = {"test=a"}}}),
             Contains("selected 3.0 ms of CPU time (75.0% of the whole)"));
  CHECK_THAT(report_of(profile, {.spans = true}), Contains("4.0 ms      2  2.0 ms   3.0 ms  load"));
}

TEST_CASE("time is grouped by process, program, thread and module") {
  Profile profile = ProfileBuilder()
                        .folded("f 1")
                        .thread("worker")
                        .folded("g@lib 3")
                        .thread("main", "tool")
                        .folded("f 4")
                        .build();
  profile.processes[1].path = "/usr/bin/app";
  profile.processes[1].arguments = {"app"};
  CHECK_THAT(report_of(profile, {.group_by = "process"}), Contains("50.0%  4.0 ms  app (pid 2000)"));
  CHECK_THAT(report_of(profile, {.group_by = "program"}),
             Contains("100.0%  8.0 ms  app\n 62.5%  5.0 ms      f"));
  CHECK_THAT(report_of(profile, {.group_by = "thread"}), Contains("37.5%  3.0 ms  worker (tid 1001)"));
  CHECK_THAT(report_of(profile, {.group_by = "module"}), Contains("37.5%  3.0 ms  lib\n"));
}

TEST_CASE("a report fits its terminal") {
  const Profile profile = ProfileBuilder()
                              .stack({"main", std::string(300, 'x')})
                              .stack({"main", "中文中文中文中文中文中文中文中文"})
                              .build();
  for (const size_t columns : {50, 80}) {
    for (const std::string& line : test::split_at(report_of(profile, {}, {.columns = columns}), '\n')) {
      CHECK(display_width(line) <= columns);
    }
  }
  CHECK_THAT(report_of(profile, {.selection = {.full_names = true}}),
             Contains(std::string(300, 'x')) && !Contains("\x1b"));
  CHECK_THAT(report_of(profile, {}, {.colour = true}), Contains("\x1b[31m"));
}

}  // namespace prof
