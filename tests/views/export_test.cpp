// Each format is read back by the tool that it is for.
#include <catch2/catch.hpp>

#include "collector/base/text.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"
#include "tests/views/saved_profile.h"

namespace prof {
namespace {

using Catch::Contains;
using test::output_of;
using test::SavedProfile;

// 100 ms on a CPU and 60 ms off it.
Profile exported_profile() {
  Profile profile = ProfileBuilder()
                        .folded("main:2;sort:5;+less:9 50\n main:3;sort:6 10\n main;[waiting: poll] 60")
                        .thread("worker")
                        .labels({{"test", "big"}, {"thread", "mine"}})
                        .folded("start;copy@libc 40")
                        .build();
  profile.spans = {{0, "loading", 1'000'000, 3'000'000}, {0, "ready", 4'000'000, 4'000'000, true}};
  return profile;
}

// Each hostile name is a function, a file, a module, a thread, a program, a label and a span, for 1 ms.
Profile hostile_profile() {
  ProfileBuilder builder;
  for (const std::string& name : hostile_names())
    builder.thread(name, name).labels({{name, name}}).stack({name, name});
  Profile profile = builder.build();
  profile.summary.command = profile.summary.warnings = hostile_names();
  for (Function& function : profile.functions) {
    function.file = function.name;
    function.module = static_cast<ModuleId>(profile.modules.size());
    profile.modules.push_back({function.name, function.name});
    profile.spans.push_back({0, function.name});
    profile.summary.unprofiled.push_back({function.name, function.name});
  }
  return profile;
}

bool has_tool(const std::string& program) {
  if (test::is_installed(program)) return true;
  test::skip(program + " is not installed");
  return false;
}

bool has_node_package(const std::string& name) {
  if (test::file_exists(test::source_path("tests/node_modules/" + name))) return has_tool("node");
  test::skip(name + " is not installed: run npm ci --prefix tests");
  return false;
}

std::string pprof_says(const std::string& view, const std::string& file) {
  return output_of({.arguments = {"go", "tool", "pprof", view, file}});
}

std::string viewer_says(const std::string& format, const std::string& file) {
  return output_of({.arguments = {"node", test::source_path("tests/views/read_export.js"), format, file}});
}

void check_is_plain_text(const std::string& text) {
  for (const std::string& line : test::split_at(text, '\n')) CHECK(log_line(line) == line);
}

}  // namespace

TEST_CASE("folded has a line for each stack, in microseconds") {
  const SavedProfile saved(exported_profile());
  CHECK(saved.output("export") == "main;sort 10000\nmain;sort;less 50000\nstart;copy 40000\n");
  CHECK(saved.output("export", {"--prefix", "thread", "--label", "test"}) == "app;worker;start;copy 40000\n");
  CHECK(test::folded_of(saved.path, {"--metric", "wall"}).seconds() == Approx(0.16));
}

TEST_CASE("a recording by the first release gives the stacks and figures that it gave then") {
  const std::string stem = test::source_path("tests/profile/version1_recording");
  CHECK(output_of({.arguments = {test::prof_path(), "export", stem + ".prof", "--metric", "wall"}}) ==
        test::read_text(stem + ".folded"));
  const test::ProfileInfo info = test::info_of(stem + ".prof");
  CHECK(info.complete_stacks == Approx(0.716667));
  CHECK(info.named_frames == Approx(0.888824));
}

TEST_CASE("go tool pprof reads totals, inline frames, lines, build ids and labels") {
  if (!has_tool("go")) return;
  const SavedProfile saved(exported_profile());
  const std::string file = saved.export_to("cpu.pb.gz");
  CHECK_THAT(pprof_says("-top", file),
             Contains("Type: cpu") && Contains("100% of 100ms total") && Contains("less (inline)"));
  CHECK_THAT(pprof_says("-raw", file), Contains("less app.c:9") && Contains("sort app.c:5") &&
                                           Contains("/bin/app b01d1000") && Contains("test:[big]") &&
                                           Contains("thread:[worker]") && Contains("label:thread:[mine]") &&
                                           Contains("pid:[1000]"));
  CHECK_THAT(pprof_says("-top", saved.export_to("wall.pb.gz", {"--metric", "wall"})),
             Contains("Type: wall") && Contains("100% of 160ms total"));

  const SavedProfile hostile(hostile_profile());
  const std::string top = pprof_says("-top", hostile.export_to("x.pprof"));
  CHECK_THAT(top, Contains("100% of 10ms total") && Contains("new\\nline"));
  check_is_plain_text(top);
}

TEST_CASE("the Firefox Profiler reads totals, threads, CPU use and spans") {
  if (!has_node_package("@firefox-devtools/profiler-cli")) return;
  const SavedProfile saved(exported_profile());
  // The viewer ignores the CPU time of a thread's first sample.
  CHECK(viewer_says("firefox", saved.export_to("x.json.gz", {"--metric", "wall"})) ==
        "main: [waiting: poll] 60, app!less 50, app!sort 10; CPU 59; markers loading, ready\n"
        "worker: libc!copy 40; CPU 39; markers \n");
  const SavedProfile hostile(hostile_profile());
  CHECK_THAT(viewer_says("firefox", hostile.export_to("x.json", {"--thread", "script"})),
             Contains(hostile_names()[0] + " 1;"));
}

TEST_CASE("speedscope's schema accepts the export, whose totals agree") {
  if (!has_node_package("speedscope")) return;
  const SavedProfile saved(exported_profile());
  CHECK(viewer_says("speedscope", saved.export_to("x.speedscope.json")) ==
        "main;sort;less 50000\nmain;sort 10000\nstart;copy 40000\n");
  const SavedProfile hostile(hostile_profile());
  const std::string stacks = viewer_says("speedscope", hostile.export_to("x.speedscope.json"));
  for (std::string name : hostile_names()) {
    if (name.starts_with("bad")) name = "bad\ufffd\ufffd\ufffdutf8\ufffd\ufffd\ufffd";
    CHECK_THAT(stacks, Contains(name + " 1000\n"));
  }
}

TEST_CASE("the SVG is well formed, and its totals agree") {
  if (!has_tool("xmllint")) return;
  const auto query = [](const std::string& xpath, const std::string& file) {
    return output_of({.arguments = {"xmllint", "--nonet", "--xpath", xpath, file}});
  };
  const SavedProfile saved(exported_profile());
  CHECK_THAT(query("//*[name()='title']/text()", saved.export_to("x.svg")),
             Contains("all (100,000 us, 100.0%)") && Contains("less (50,000 us, 50.0%) inlined in app"));
  const SavedProfile hostile(hostile_profile());
  const std::string file = hostile.export_to("x.svg");
  CHECK(query("count(//*[name()='title'])", file) == "21\n");
  CHECK(query("count(//*[name()='script'])", file) == "0\n");
}

TEST_CASE("every view shows a metric that it has never heard of, in its unit") {
  if (!has_tool("go") || !has_node_package("speedscope")) return;
  const SavedProfile saved(profile_with_allocations());
  const std::vector<std::string> metric = {"--metric", "allocated"};
  CHECK(saved.output("export") == "main;work 10000\n");
  CHECK(saved.output("export", metric) == "main;reserve 3000000\nmain;copy 500\n");
  CHECK_THAT(saved.output("report", metric), Contains("10 samples") &&
                                                 Contains("3.0 MB of allocated memory") &&
                                                 Contains("0.0%   500 B    0.0%   500 B  copy"));
  CHECK_THAT(pprof_says("-raw", saved.export_to("x.pprof", metric)), Contains("allocated/bytes"));
  const std::string speedscope = saved.export_to("x.speedscope.json", metric);
  CHECK(viewer_says("speedscope", speedscope) == "main;reserve 3000000\nmain;copy 500\n");
  CHECK_THAT(test::read_text(speedscope), Contains(R"("unit":"bytes")"));
  CHECK_THAT(test::read_text(saved.export_to("x.json", metric)), Contains(R"("weightType":"bytes")"));
  CHECK_THAT(test::read_text(saved.export_to("x.svg", metric)), Contains("all (3,000,500 B"));

  const std::string merged = saved.path + ".merged";
  output_of({.arguments = {test::prof_path(), "merge", "-o", merged, saved.path, saved.path}});
  CHECK(test::folded_of(merged, metric).stacks().at(0).microseconds == 6'000'000);
  CHECK_THAT(test::run_prof({"diff", saved.path, saved.path, "--metric", "heap"}).err,
             Contains("not one of cpu, wall"));
  CHECK_THAT(test::run_prof({"report", saved.path, "--metric", "heap"}).err,
             Contains("this profile's: cpu, allocated"));
}

TEST_CASE("hostile names stay text in the terminal, and in folded stacks") {
  const SavedProfile saved(hostile_profile());
  check_is_plain_text(saved.output("report"));
  check_is_plain_text(saved.output(
      "report", {"--tree", "--callers", "*", "--source", "*", "--spans", "--group-by", "thread", "-n0"}));
  check_is_plain_text(saved.output("info"));
  for (const char* format : {"folded", "firefox", "speedscope", "svg"}) {
    check_is_plain_text(saved.output("export", {"--format", format}));
  }
  const test::FoldedStacks folded = test::folded_of(saved.path);
  CHECK(folded.stacks().size() == hostile_names().size());
  for (const test::FoldedStack& stack : folded.stacks()) CHECK(stack.frames.size() == 2);
  CHECK(test::info_of(saved.path).unprofiled.at(0).path == hostile_names()[0]);
}

}  // namespace prof
