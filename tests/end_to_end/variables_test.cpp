// The variables that stand for record's options under LD_PRELOAD alone.
#include <catch2/catch.hpp>
#include <csignal>

#include "tests/end_to_end/subject.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

using Catch::Contains;

TEST_CASE("every option of record has a variable of its name, which the manual lists") {
  const std::string manual = read_text(source_path("docs/usage.md"));
  const Recording recording;
  Invocation program{.arguments = {"true"}};
  std::vector<std::pair<std::string, std::string>>
      lines;  // each variable, with its option's line in the help
  for (const std::string& line : split_at(run_prof({"record", "--help"}).out, '\n')) {
    constexpr size_t kLongNameColumn = 6;
    if (line.find("--") != kLongNameColumn || line.find("--help") == kLongNameColumn) continue;
    std::string variable = "PROF_" + split_at(line.substr(kLongNameColumn + 2), ' ').at(0);
    for (char& letter : variable) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    lines.emplace_back(variable, line);
    program.environment[variable] = "1";
    CHECK_THAT(manual, Contains("| `" + variable));
  }
  REQUIRE(lines.size() >= 13);
  // Under record, each is answered with the option to use instead.
  const std::string notices = run(recording.record(program, {"-q"})).err;
  CHECK(occurrences(notices, "only under LD_PRELOAD alone") == lines.size());
  for (const auto& [variable, help] : lines) {
    const std::string notice = split_at(notices.substr(notices.find(variable + ":")), '\n').at(0);
    CHECK_THAT(help, Contains(split_at(notice, ' ').back()));
  }
}

TEST_CASE("PROF_DEBUG_DIR lists folders, PROF_QUIET=0 prints the summary and PROF_CHECK_UNWIND its result") {
  const Recording recording;
  output_of({.arguments = {"sh", "-ec", R"(mkdir empty debug; cp "$0" debug/any; strip "$0" -o app)",
                           subject_path()},
             .directory = recording.folder().path()});
  const Outcome outcome = run(recording.preload(
      {.arguments = {"./app", "compute", "40"},
       .environment = {{"PROF_DEBUG_DIR", "empty:debug"}, {"PROF_QUIET", "0"}, {"PROF_CHECK_UNWIND", "1"}}}));
  CAPTURE(outcome);
  CHECK(recording.folded().has("main;burn"));
  CHECK_THAT(outcome.err, Contains("wrote " + recording.file()) && Contains("burn") && Contains("suspect"));
}

TEST_CASE("PROF_TIMEOUT prints the stacks and ends the program, also once the recording is over") {
  const bool outlasts_recording = GENERATE(false, true);
  const Recording recording;
  Invocation program{.arguments = {"sleep", "100"}, .environment = {{"PROF_TIMEOUT", "0.5"}}};
  if (outlasts_recording) program.environment["PROF_DURATION"] = "10ms";
  const Outcome outcome = run(recording.preload(program));
  CAPTURE(outcome);
  CHECK(outcome.signal == SIGTERM);
  CHECK_THAT(outcome.err, Contains("timeout: the program still runs"));
  if (!outlasts_recording) CHECK_THAT(recording.info().warnings(), Contains("ended by the timeout"));
}

}  // namespace
}  // namespace prof::test
