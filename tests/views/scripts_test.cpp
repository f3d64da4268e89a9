// Profiles that have a script's frames among the native ones.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "collector/base/output.h"
#include "collector/profile/reader.h"
#include "collector/views/report.h"
#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

// "$" stands for the script's file, and "^" for the frames that lead to its top level.
Profile script_profile(std::string_view lines, const std::string& file = "/src/job.py") {
  std::string text;
  for (const char c : lines) {
    if (c == '^') {
      text += "_start@python3;Py_RunMain@python3;_PyEval_EvalFrameDefault@python3;";
    } else {
      text += c == '$' ? file : std::string(1, c);
    }
  }
  Profile profile = profile_from_folded(text);
  for (Module& module : profile.modules) module.has_symbols = module.has_lines = false;
  return profile;
}

Profile job_profile(const std::string& file = "/src/job.py") {
  return script_profile(R"(
      ^<module>:6@$;dedupe:3@$#2;python3+0x10@python3;python3+0x20@python3 500
      ^<module>:6@$;dedupe:4@$#2 100
      ^<module>:7@$;python3+0x10@python3;walk@ext.so;PyObject_Call@python3;<lambda>:7@$#7 200
      ^<module>:7@$;python3+0x10@python3;memcpy@libc.so.6 150
      _start@python3;Py_RunMain@python3;Py_FinalizeEx@python3 50)",
                        file);
}

}  // namespace

TEST_CASE("a report folds the interpreter's frames, except where no script runs") {
  const SavedProfile saved(job_profile());
  const std::string report = saved.output("report", {"--tree"});
  CHECK_THAT(report, Contains("100.0% of shown frames named\nThe interpreter's frames are folded") &&
                         !Contains("hint:"));
  CHECK_THAT(report, Contains(R"(
 Total     Time   Self  Call tree        Module
100.0%   1.00 s         _start           python3
 95.0%   950 ms         ├ <module>       job.py:1
 60.0%   600 ms  60.0%  │ ├ dedupe       job.py:2
 20.0%   200 ms         │ ├ walk         ext.so
 20.0%   200 ms  20.0%  │ │ <lambda>     job.py:7
 15.0%   150 ms  15.0%  │ └ memcpy       libc.so.6
  5.0%  50.0 ms         └ Py_RunMain     python3
  5.0%  50.0 ms   5.0%    Py_FinalizeEx  python3
)"));
  CHECK_THAT(saved.output("report", {"--group-by", "module"}), Contains("800 ms  [python]"));
  CHECK_THAT(saved.output("export", {"-f", "svg"}), Contains("in job.py:2") && !Contains("python3+0x"));
  CHECK(SavedProfile(with_rows_twice(job_profile())).output("report", {"--tree"}) == report);
}

TEST_CASE("a narrow terminal keeps a script's places beside long names") {
  const Profile profile = script_profile(
      "^dedupe@$#2 9\n^_json.cpython-311-x86_64-linux-gnu.so+0x4e20@_json.cpython-311-x86_64-linux-gnu.so 1");
  StringOutput out;
  views::Printer printer(out, {.columns = 80});
  views::print_report(profile, {}, printer);
  CHECK_THAT(out.text(), Contains("job.py:2\n"));
}

TEST_CASE("the interpreter's frames are shown on request, and to whoever names one") {
  const SavedProfile saved(job_profile());
  const auto shows_all = Contains("of native frames named");
  CHECK_THAT(saved.output("report", {"--interpreter-frames"}),
             shows_all && Contains("50.0% of CPU time is in unnamed functions of python3"));
  CHECK_THAT(saved.output("report", {"--function", "_PyEval_EvalFrameDefault"}),
             shows_all && Contains("selected 950 ms"));
  CHECK_THAT(saved.output("report", {"--callers", "PyObject_Call"}),
             shows_all && Contains("python3+0x10") && !Contains("folded"));
  CHECK_THAT(saved.output("report", {"--callers", "*"}), !Contains("python3+0x10"));
  CHECK_THAT(saved.output("export", {"-f", "svg", "--interpreter-frames"}), Contains("python3+0x10"));
}

TEST_CASE("an application that holds the interpreter keeps its own functions") {
  Profile profile = profile_from_folded(
      "main;app+0x1;PyRun_SimpleFile;app+0x2;run_mod;_PyEval_EvalFrameDefault;tick@/src/mod.py;app+0x3;"
      "PyInit_game;draw;app+0x4 10");
  profile.modules[0].holds_interpreter = true;
  std::ranges::find(profile.functions, "run_mod", &Function::name)->file = "Python/pythonrun.c";
  const std::string tree = SavedProfile(profile).output("report", {"--tree"});
  for (const char* kept : {"main", "app+0x1", "tick", "PyInit_game", "draw", "app+0x4"})
    CHECK_THAT(tree, Contains(kept));
  for (const char* folded : {"PyRun", "app+0x2", "run_mod", "_PyEval", "app+0x3"})
    CHECK_THAT(tree, !Contains(folded));
}

TEST_CASE("a hint tells of an application's unnamed code, though it is folded") {
  Profile profile = profile_from_folded("main;_PyEval_EvalFrameDefault;tick@/src/mod.py;app+0x3 10");
  profile.modules[0].holds_interpreter = true;
  CHECK_THAT(SavedProfile(profile).output("report"),
             Contains("100.0% of CPU time is in unnamed functions of app") && !Contains("app+0x3"));
}

TEST_CASE("each line of a script has its time") {
  const TempFolder folder;
  write_file(folder / "job.py",
             "import ext\ndef dedupe(rows):\n    if row in seen:\n        add(row)\n\ndedupe(rows)\n"
             "ext.walk(lambda: 0)\n");
  const SavedProfile saved(job_profile(folder / "job.py"));
  const auto lines_of_dedupe = Contains(
      "50.0%  50.0%  500 ms     3      if row in seen:\n"
      "10.0%  10.0%  100 ms     4          add(row)\n");
  const auto call_of_dedupe = Contains("60.0%  600 ms     6  dedupe(rows)\n");
  CHECK_THAT(saved.output("report", {"--source", "dedupe"}), lines_of_dedupe && !call_of_dedupe);
  CHECK_THAT(saved.output("report", {"--source", "job.py:2"}), lines_of_dedupe && !call_of_dedupe);
  CHECK_THAT(saved.output("report", {"--source", "<module>"}), call_of_dedupe && !lines_of_dedupe);
  CHECK_THAT(saved.output("report", {"--source", "job.py"}),
             lines_of_dedupe && call_of_dedupe && Contains("20.0%  35.0%  350 ms     7  ext.walk"));

  CHECK_THAT(SavedProfile(job_profile("<string>")).output("report", {"--source", "dedupe"}),
             Contains("<string> is not a file") && Contains("500 ms     3"));
  CHECK_THAT(SavedProfile(job_profile(folder / "gone.py")).output("report", {"--source", "dedupe"}),
             Contains("cannot read " + folder / "gone.py") && Contains("500 ms     3"));
}

TEST_CASE("waits for the interpreter's lock and for a script's are lock waits, and joins are not") {
  const SavedProfile saved(script_profile(R"(
      ^work:3@$;take_gil@python3;pthread_cond_timedwait@libc;[waiting: interpreter lock (GIL)] 300
      ^work:3@$;take_gil@python3;pthread_cond_wait@libc;[waiting: interpreter lock (GIL)] 100
      ^work:4@$;python3+0x10@python3;sem_wait@libc;[waiting: futex] 200
      ^work:5@$;rb_mutex_lock@python3;pthread_cond_wait@libc;[waiting: futex] 100
      ^work:5@$;rb_thread_sleep@python3;pthread_cond_wait@libc;[waiting: futex] 1000
      ^main:9@$;Condition.wait:9@/usr/lib/python3.11/threading.py;sem_wait@libc;[waiting: futex] 300)"));
  CHECK_THAT(saved.output("report", {"--locks"}),
             Contains("locks took 700 ms (35.0%), of which 400 ms was for the interpreter's lock") &&
                 Contains("400 ms  [waiting: interpreter lock (GIL)]") && Contains("job.py:3") &&
                 !Contains("timedwait") && !Contains("Condition.wait"));
}

TEST_CASE("a stack with unread frames is not complete, and counts once") {
  const SavedProfile saved(script_profile(
      "^f@$;python3+0x1@python3 90\n^[unread frames];PyObject_Call@python3;[unread frames] 10"));
  CHECK_THAT(saved.output("report"), Contains("90.0% of stacks complete and 10.0% with [unread frames]") &&
                                         Contains("warning: 10.0% of stacks lack frames of a script") &&
                                         !Contains("PyObject_Call"));
  const auto info = nlohmann::json::parse(saved.output("info", {"--json"}));
  CHECK(info["stacks_with_unread_frames"] == Approx(0.1));
  CHECK(info["named_frames"] == Approx(1 - 90.0 / 400));  // of the native ones
}

TEST_CASE("exports for other tools keep every frame, with a script's files and lines") {
  const SavedProfile saved(job_profile());
  CHECK_THAT(saved.output("export"),
             Contains("_PyEval_EvalFrameDefault;<module>;dedupe;python3+0x10;python3+0x20 500000\n"));
  CHECK_THAT(saved.output("export", {"-f", "speedscope"}),
             Contains(R"({"name":"dedupe","file":"/src/job.py","line":2})") && Contains("python3+0x20"));

  const auto firefox = nlohmann::json::parse(saved.output("export", {"-f", "firefox"}));
  const auto& thread = firefox["threads"][0];
  std::vector<int> lines;
  for (size_t frame = 0; frame < thread["frameTable"]["length"]; ++frame) {
    const size_t function = thread["frameTable"]["func"][frame];
    const size_t category = thread["frameTable"]["category"][frame];
    const bool is_script = firefox["meta"]["categories"][category]["name"] == "Script";
    CHECK(thread["funcTable"]["isJS"][function] == is_script);
    if (is_script) lines.push_back(thread["frameTable"]["line"][frame]);
  }
  CHECK_THAT(lines, Catch::UnorderedEquals(std::vector{6, 3, 4, 7, 7}));
}

TEST_CASE("merging and symbolizing keep a script's lines apart, and know the interpreter") {
  Profile plain = script_profile("_start@python3 1");
  plain.modules[0].holds_interpreter = false;
  const SavedProfile first(plain);
  const SavedProfile second(job_profile());
  const std::string merged = first.folder / "merged.prof";
  first.output("merge", {second.path, second.path, "-o", merged});
  output_of({.arguments = {prof_path(), "symbolize", merged}});
  CHECK(read_profile(merged).modules.at(0).holds_interpreter);
  CHECK_THAT(output_of({.arguments = {prof_path(), "report", merged, "--source", "dedupe"}}),
             Contains("1.00 s     3") && Contains("200 ms     4"));
}

}  // namespace prof::test
