#include "collector/gate/reports/step_summary.h"

#include <catch2/catch.hpp>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "tests/gate/workspace.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

constexpr size_t kGitHubLimit = 1048576;

gate::ReportSection section_of_rows(const std::string& headline, gate::Severity severity, size_t rows) {
  views::Table table{.heading = {{"time"}, "function"}};
  for (size_t row = 0; row < rows; ++row) table.rows.push_back({{"1 ms"}, "größe" + std::to_string(row)});
  return {.severity = severity, .headline = headline, .tables = {table}};
}

// Lines that are invalid UTF-8, or a table row without its end.
size_t count_torn_lines(const std::string& markdown) {
  return std::ranges::count_if(split_at(markdown, '\n'), [](const std::string& line) {
    return terminal_text(line) != line || (line.starts_with('|') && !line.ends_with('|'));
  });
}

Words summary_headlines(const std::string& markdown) {
  Words headlines;
  for (const std::string& line : split_at(markdown, '\n')) {
    if (line.starts_with("### ")) headlines.push_back(line.substr(4));
  }
  return headlines;
}

std::string last_summary_line(const std::string& markdown) { return split_at(markdown, '\n').back(); }

// The label that sorts last spends `last_milliseconds` in parse.
Profile profile_of_many_labels(int labels, int last_milliseconds) {
  ProfileBuilder builder;
  const std::string padding(300, 'x');
  for (int label = 0; label < labels; ++label) {
    builder.labels({{"test", fmt::format("{:04}{}", label, padding)}});
    builder.stack({"main", "solve" + padding}, 2);
    builder.stack({"main", "parse"}, label == labels - 1 ? last_milliseconds : 2);
  }
  return builder.build();
}

void give_step_summary(Workspace& here, const std::string& earlier) {
  here.environment = {{"GITHUB_ACTIONS", "true"},
                      {"GITHUB_STEP_SUMMARY", here.folder.write("summary.md", earlier)}};
}

}  // namespace

TEST_CASE("a step summary has the overall result, then the sections worst first") {
  using enum gate::Severity;
  const gate::CiReport report{.sections = {{.severity = fine, .headline = "overall"},
                                           {.severity = fine, .headline = "noise", .size = 9},
                                           {.severity = warning, .headline = "small", .size = 1},
                                           {.severity = warning, .headline = "large", .size = 2},
                                           {.severity = warning, .headline = "small too", .size = 1},
                                           {.severity = failure, .headline = "failed"}}};
  CHECK(gate::step_summary(report, kGitHubLimit, "the log") ==
        "### overall\n\n### failed\n\n### large\n\n### small\n\n### small too\n\n### noise\n\n");
}

TEST_CASE("a step summary fits any room, and counts what it leaves out") {
  using enum gate::Severity;
  constexpr size_t kRows = 12;
  gate::CiReport report{.sections = {section_of_rows("overall", fine, kRows),
                                     section_of_rows("failed", failure, kRows),
                                     section_of_rows("warned", warning, kRows)}};
  StringOutput whole;
  gate::write_report_markdown(report, whole);
  CHECK(gate::step_summary(report, whole.text().size(), "the log") == whole.text());

  const Words later_sections = {"2 sections, with 1 failure and 1 warning.",
                                "1 section, with 0 failures and 1 warning.", "of the section above."};
  for (size_t room = 0; room < whole.text().size(); ++room) {
    const std::string summary = gate::step_summary(report, room, "the log");
    CAPTURE(room, summary);
    REQUIRE(summary.size() <= room);
    REQUIRE(room - summary.size() < 200);
    if (summary.empty()) continue;
    REQUIRE(count_torn_lines(summary) == 0);
    const size_t sections = summary_headlines(summary).size();
    const size_t rows_left_out = sections * kRows - occurrences(summary, "| 1 ms |");
    REQUIRE_THAT(summary,
                 Catch::StartsWith("### overall\n") &&
                     Catch::EndsWith(later_sections.at(sections - 1) + " The whole report is in the log.\n"));
    if (rows_left_out > 0) REQUIRE_THAT(summary, Catch::Contains(fmt::format("** {} line", rows_left_out)));
  }
}

TEST_CASE("a step summary keeps a section's notes before its rows") {
  gate::CiReport report{.sections = {section_of_rows("overall", gate::Severity::fine, 100)}};
  report.sections[0].notes = {"Samples were lost."};
  CHECK_THAT(gate::step_summary(report, 500, "the log"), Catch::Contains("| größe0 |") &&
                                                             Catch::Contains("> Samples were lost.") &&
                                                             Catch::Contains("Left out"));
}

TEST_CASE("one huge name does not crowd the rest out of a step summary") {
  // Three bytes, four bytes, no width, invalid, and longer when escaped.
  const std::string character = GENERATE("€", "😀", "\u0301", "\x80", "&");
  std::string name = "a";
  while (name.size() <= kGitHubLimit) name += character;
  const gate::CiReport report{
      .sections = {{.headline = "Label " + name + ": slower",
                    .lines = {name},
                    .tables = {{.heading = {{"time"}, "function"}, .rows = {{{"1 ms"}, name, name}}}},
                    .notes = {name}},
                   {.headline = "next"}}};
  const std::string summary = gate::step_summary(report, kGitHubLimit, "the log");
  REQUIRE(summary.size() < 50000);
  CHECK(count_torn_lines(summary) == 0);
  CHECK_THAT(summary, Catch::StartsWith("### Label a") && Catch::Contains(": slower\n") &&
                          Catch::Contains("| 1 ms |") && Catch::EndsWith("### next\n\n"));
}

TEST_CASE("diff of 1,500 labels fits the step summary, with the slower label first") {
  Workspace here;
  here.save("a.prof", profile_of_many_labels(1500, 500));
  here.save("b.prof", profile_of_many_labels(1500, 2000));
  give_step_summary(here, "");
  here.expect(0, {"diff", "a.prof", "b.prof", "--per-label", "test", "-o", "whole.md"});
  REQUIRE(here.read("whole.md").size() > kGitHubLimit);

  const std::string summary = here.read("summary.md");
  CHECK(summary.size() < kGitHubLimit);
  CHECK(count_torn_lines(summary) == 0);
  const Words headlines = summary_headlines(summary);
  CHECK(headlines.at(0) == summary_headlines(here.read("whole.md")).at(0));
  CHECK_THAT(headlines.at(1), Catch::StartsWith("Label test=1499"));
  CHECK_THAT(last_summary_line(summary),
             Catch::Contains(format_count(1501 - headlines.size()) + " sections") &&
                 Catch::EndsWith("is in whole.md."));
}

TEST_CASE("check of 1,500 labels fits a step summary that already holds text") {
  Workspace here;
  here.save("tests.prof", profile_of_many_labels(1500, 2000));
  const std::string earlier = std::string(700000, 'e') + "\n";
  give_step_summary(here, earlier);
  here.expect(1, {"check", "tests.prof", "--per-label", "test", "--max-cpu", "1s"});
  here.expect(0, {"check", "base.prof", "--max-cpu", "5s"});

  const std::string summary = here.read("summary.md");
  CHECK(summary.size() < kGitHubLimit);
  REQUIRE(summary.starts_with(earlier));
  const std::string added = summary.substr(earlier.size());
  CHECK(count_torn_lines(added) == 0);
  CHECK(summary_headlines(added) ==
        Words{"Fail: 1 of 1,500 budgets broken in tests.prof", "Pass: 1 budget kept in base.prof"});
  CHECK(occurrences(added, "| BROKEN |") == 1);
  const size_t rows_left_out = 1500 - occurrences(added, " with test=");
  CHECK(occurrences(added, format_count(rows_left_out) +
                               " lines of the section above. The whole report is in this step's log.") == 1);
}

TEST_CASE("a full step summary is left as it is, and the exit code stands") {
  Workspace here;
  const size_t size = GENERATE(kGitHubLimit - 10, kGitHubLimit + 10);
  give_step_summary(here, std::string(size, 'e'));
  CHECK_THAT(here.expect(0, {"check", "base.prof", "--max-cpu", "5s"}).err,
             Catch::Contains("the step summary is full"));
  CHECK(here.read("summary.md").size() == size);
}

}  // namespace prof::test
