// prof record, LD_PRELOAD alone and scripts/profile, with good input and bad.
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "tests/end_to_end/subject.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

void check_one_line_naming(const std::string& message, const std::string& culprit) {
  CHECK(occurrences(message, "\n") == 1);
  CHECK_THAT(message, Catch::Contains(culprit));
}

// The scripts and a finished build that the user cannot write to, so that nothing is built or installed.
std::string read_only_checkout(const TempFolder& folder) {
  folder.copy(source_path("scripts/lib/common.sh"), "checkout/scripts/lib/common.sh");
  folder.copy(prof_path(), "checkout/build/bin/prof");
  folder.copy(library_path(), "checkout/build/lib/libprof.so");
  REQUIRE(chmod((folder / "checkout/build").c_str(), 0555) == 0);
  return folder.copy(source_path("scripts/profile"), "checkout/scripts/profile");
}

TEST_CASE("record passes on the streams, the arguments and the exit status") {
  const Recording recording;
  const Outcome outcome = run(
      recording.record({.arguments = {"sh", "-c", R"(cat; printf '[%s]' "$@"; echo complaint >&2; exit 7)",
                                      "sh", "a b", "", "-q"},
                        .input = "input\n"},
                       {"-q"}));
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "input\n[a b][][-q]");
  CHECK(outcome.err == "complaint\n");
}

TEST_CASE("the program's environment gains only LD_PRELOAD and PROF_ variables") {
  const Recording recording;
  const Invocation program{.arguments = {"env"}, .directory = recording.folder().path()};
  auto profiled = split_at(output_of(recording.record(program)), '\n');
  std::erase_if(profiled,
                [](auto& line) { return line.starts_with("LD_PRELOAD=") || line.starts_with("PROF_"); });
  CHECK_THAT(profiled, Catch::UnorderedEquals(split_at(output_of(program), '\n')));
}

TEST_CASE("a query under LD_PRELOAD alone can be reported at once") {
  const bool ordinary_user = GENERATE(false, true);
  const Recording recording;
  const std::string query = recording.folder().copy(source_path("tests/workloads/sort_query.sql"));
  const Outcome outcome = run(recording.preload(
      {.arguments = {"sqlite3", ":memory:", ".read " + query}, .ordinary_user = ordinary_user}));
  const Outcome report = run_prof({"report", recording.file()});
  CAPTURE(ordinary_user, outcome, report);
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK_THAT(report.out, Catch::Contains("sqlite3VdbeExec"));
  CHECK(recording.folded().share("sqlite3_step;sqlite3VdbeExec") > 0.9);
  const ProfileInfo info = recording.info();
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).epsilon(0.05));
}

TEST_CASE("without PROF_OUTPUT the profile is named after the program and its pid") {
  const Recording recording;
  Invocation program = recording.preload(subject({"compute", "10"}));
  program.environment.erase("PROF_OUTPUT");
  RunningProgram running(program);
  REQUIRE(running.wait().status == 0);
  const auto names = names_in(recording.folder().path());
  REQUIRE(names.size() == 1);
  CHECK_THAT(names[0], Catch::Contains("subject") && Catch::Contains(std::to_string(running.pid())));
  CHECK(folded_of(recording.folder() / names[0]).has("main;warm_up;burn"));
}

TEST_CASE("a bad option is refused in one line before the program starts") {
  const auto [options, culprit] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"--no-such-option"}, "--no-such-option"},
      {{"-F", "0"}, "0"},
      {{"-F", "fast"}, "fast"},
      {{"-F", "99999999"}, "99999999"},
      {{"--clock", "sundial"}, "sundial"},
      {{"-o", "/no/such/folder/out.prof"}, "/no/such/folder"},
      {{"-o", "/dev/null/folder/"}, "/dev/null/folder"},
      {{"-o", "one.prof", "--rotate", "1s"}, "one.prof"},
      {{"--rotate", "1us"}, "1us"},
      {{"--keep", "0"}, "0"},
      {{"-o", "--wall"}, "--wall"},
      {{"-o", "--delay=1.5"}, "--delay"},
      {{"-o", "-q"}, "-q"},
      {{"-o"}, "--output"},
  }));
  const TempFolder folder;
  Invocation invocation{.arguments = options, .directory = folder.path()};
  invocation.arguments.insert(invocation.arguments.begin(), {prof_path(), "record"});
  invocation.arguments.insert(invocation.arguments.end(), {"--", "touch", "started"});
  const Outcome outcome = run(invocation);
  CAPTURE(invocation.arguments, outcome);
  CHECK(outcome.status != 0);
  check_one_line_naming(outcome.err, culprit);
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("no command takes an option for the name of its output") {
  const TempFolder folder;
  const std::string script = read_only_checkout(folder);
  const std::string word = GENERATE("--", "-q", "--wall");
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{prof_path(), "export", "a.prof", "-o", word},
                                             {prof_path(), "merge", "a.prof", "b.prof", "-o", word},
                                             {prof_path(), "diff", "a.prof", "b.prof", "-o", word},
                                             {prof_path(), "check", "a.prof", "--json", word},
                                             {script, "-o", word, "--", "true"}}) {
    const Outcome outcome = run({.arguments = arguments, .directory = folder.path()});
    CAPTURE(arguments, outcome);
    CHECK(outcome.status == 2);
    check_one_line_naming(outcome.err, "needs a");
  }
  chmod((folder / "checkout/build").c_str(), 0755);
}

TEST_CASE("a file that is not a profile is replaced only after the program has read it") {
  const bool preloaded = GENERATE(false, true);
  const bool outlasts_recording = GENERATE(false, true);
  const Recording recording;
  recording.folder().write("recording.prof", "input\n");
  Invocation program = shell("sleep 1.5; cat recording.prof; true");
  // On a busy machine the program may need many milliseconds to join.
  const std::string duration = outlasts_recording ? "0.7" : "100";
  if (preloaded) program.environment["PROF_DURATION"] = duration;
  CAPTURE(preloaded, outlasts_recording);
  CHECK(output_of(preloaded ? recording.preload(program)
                            : recording.record(program, {"--duration", duration})) == "input\n");
  if (preloaded && outlasts_recording)
    eventually([&] { return names_in(recording.folder().path()).size() == 1; });
  CHECK(names_in(recording.folder().path()) == std::vector<std::string>{"recording.prof"});
  CHECK(recording.info().processes > 0);
}

TEST_CASE("record gives one line to each variable that it ignores") {
  const auto [name, remedy] = GENERATE(table<std::string, std::string>({
      {"PROF_FREQUENCY", "-F"},
      {"PROF_OUTPUT", "-o"},
      {"PROF_WAL", "PROF_WALL"},
      {"PROF_DEBUGG", "PROF_DEBUG?"},
  }));
  const Recording recording;
  Invocation program = shell("/bin/true; /bin/true");
  program.environment = {{name, "1"}, {"PROF_BUILD_DIR", "build"}, {"PROF_DEBUG", "0"}, {"PROF_DELAY", ""}};
  const Outcome outcome = run(recording.record(program, {"-q"}));
  CHECK(outcome.status == 0);
  check_one_line_naming(outcome.err, name);
  CHECK_THAT(outcome.err, Catch::Contains(remedy));
}

TEST_CASE("a variable that is set inside a recording gets one warning") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  output_of(profiled(recording, shell(R"(export PROF_FREQUENCY=50; "$1" compute 100; "$1" compute 100)"),
                     preloaded));
  const std::string report = run_prof({"report", recording.file()}).out;
  CHECK(occurrences(report, "had no effect") == 1);
  CHECK_THAT(report, Catch::Contains("PROF_FREQUENCY had no effect"));
}

TEST_CASE("a command that cannot run is refused in one line, and an earlier profile is kept") {
  const Recording recording;
  recording.folder().write("recording.prof", "earlier");
  const std::string command =
      GENERATE(as<std::string>(), "no-such-command", "./no-such-file", "./recording.prof", "/tmp");
  const Outcome outcome = run(recording.record({.arguments = {command}}));
  CAPTURE(outcome);
  CHECK(outcome.status != 0);
  check_one_line_naming(outcome.err, command);
  CHECK(read_text(recording.file()) == "earlier");
}

TEST_CASE("under LD_PRELOAD a bad setting costs one line, and the program and its children run") {
  const auto [name, value, culprit] = GENERATE(table<std::string, std::string, std::string>({
      {"PROF_FREQUENCY", "fast", "PROF_FREQUENCY"},
      {"PROF_FREQUENCY", "-5", "PROF_FREQUENCY"},
      {"PROF_CLOCK", "sundial", "PROF_CLOCK"},
      {"PROF_FREQUENCEY", "50", "did you mean PROF_FREQUENCY?"},
      {"PROF_OUT", "a.prof", "did you mean PROF_OUTPUT?"},
      {"PROF_TIMEOUT", "0", "PROF_TIMEOUT"},
      {"PROF_DEBUG_DIR", "/no/such/folder", "/no/such/folder"},
      {"PROF_COLOUR", "1", "PROF_COLOUR"},
      {"PROF_OUTPUT", "/no/such/folder/out.prof", "/no/such/folder"},
  }));
  const Recording recording;
  const Outcome outcome = run(recording.preload(
      {.arguments = {"sh", "-c", "/bin/echo one; /bin/echo two; exit 3"}, .environment = {{name, value}}}));
  CAPTURE(name, value, outcome);
  CHECK(outcome.status == 3);
  CHECK(outcome.out == "one\ntwo\n");
  check_one_line_naming(outcome.err, culprit);
}

TEST_CASE("PROF_FREQUENCY and PROF_CLOCK reach the collector, and PROF_DEBUG logs each process") {
  const Recording recording;
  Invocation program = shell(R"("$1" compute 340; true)");
  program.environment = {{"PROF_FREQUENCY", "50"}, {"PROF_CLOCK", "timer"}, {"PROF_DEBUG", "1"}};
  RunningProgram running(recording.preload(program));
  const pid_t child = wait_until_ready(running);
  const Outcome outcome = running.wait();
  CHECK_THAT(outcome.err,
             Catch::Contains(std::to_string(running.pid())) && Catch::Contains(std::to_string(child)));
  const ProfileInfo info = recording.info();
  CHECK(info.clock == "timer");
  CHECK(info.samples == Approx(20).margin(8));
}

TEST_CASE("scripts/profile reports, writes the page in the caller's folder and passes on the status") {
  const TempFolder folder;
  const Invocation invocation{.arguments = {read_only_checkout(folder), "-o", "my run.prof", "--",
                                            folder.copy(subject_path()), "compute", "50", "5"},
                              .directory = folder.path(),
                              .ordinary_user = true};
  const Outcome outcome = run(invocation);
  chmod((folder / "checkout/build").c_str(), 0755);
  CAPTURE(outcome);
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.out, Catch::Contains("done\n") && Catch::Contains("burn"));
  CHECK_THAT(outcome.out, Catch::Contains(folder / "my run.html"));
  CHECK_THAT(read_text(folder / "my run.html"), Catch::Contains("<html"));
}

TEST_CASE("scripts/profile still reports after Ctrl-C or SIGTERM") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const TempFolder folder;
  RunningProgram running(
      {.arguments = {read_only_checkout(folder), "--", folder.copy(subject_path()), "signals"},
       .directory = folder.path(),
       .ordinary_user = true});
  wait_until_ready(running);
  kill(signal == SIGINT ? -running.pid() : running.pid(), signal);
  const Outcome outcome = running.wait();
  chmod((folder / "checkout/build").c_str(), 0755);
  CAPTURE(signal, outcome);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("signals: 1\n") && Catch::Contains("Page:"));
}

}  // namespace
}  // namespace prof::test
