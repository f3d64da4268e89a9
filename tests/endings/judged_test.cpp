// What the commands make of the endings in a saved profile.
#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "collector/profile/merger.h"
#include "collector/profile/reader.h"
#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

constexpr int exited_with(int code) { return code << 8; }

Profile run_that_ended(std::optional<int> status, const char* stacks = "main;work 100") {
  Profile profile = profile_from_folded(stacks);
  Process& process = profile.processes.at(0);
  process.is_first = true;
  process.wait_status = status;
  process.ending = status && WIFEXITED(*status) ? Ending::exited : Ending::killed;
  return profile;
}

Profile with_child(Profile profile, const std::string& path, std::optional<int> status) {
  const auto pid = static_cast<int32_t>(9000 + profile.processes.size());
  profile.processes.push_back({.pid = pid,
                               .parent = 0,
                               .path = path,
                               .arguments = {path},
                               .ending = Ending::killed,
                               .wait_status = status});
  return profile;
}

Outcome checked(const Profile& profile, std::vector<std::string> options = {}) {
  const SavedProfile saved(profile);
  options.insert(options.begin(), {"check", saved.path, "--max-cpu", "1s"});
  return run_prof(options);
}

std::vector<std::string> alerts_in(const Profile& profile) {
  return nlohmann::json::parse(SavedProfile(profile).output("info", {"--json"}))["alerts"];
}

}  // namespace

TEST_CASE("a status of 0 and an unknown one stay apart in a file") {
  const Profile profile = with_child(run_that_ended(0), "/bin/child", std::nullopt);
  CHECK(read_profile(SavedProfile(profile).path).processes == profile.processes);
}

TEST_CASE("a status that is learnt in the next segment goes to the same process") {
  Profile first = with_child(run_that_ended(std::nullopt), "/bin/child", std::nullopt);
  first.summary.recording = 7;
  first.processes[1].end_ns = 1'000'000;
  Profile second = first;
  second.summary.start_unix_ns += first.summary.duration_ns;
  second.processes[1].end_ns = 0;
  second.processes[1].wait_status = SIGSEGV;
  second.processes[0].wait_status = 0;
  ProfileMerger merger(MergeKind::repeats);
  merger.add(first, "first");
  merger.add(second, "second");
  const std::vector<Process> processes = merger.finish().processes;
  REQUIRE(processes.size() == 2);
  CHECK(processes[0].wait_status == 0);
  CHECK(processes[1].wait_status == SIGSEGV);
  CHECK(processes[1].end_ns == 1'000'000);
}

TEST_CASE("how the command ended decides on its alert and its check") {
  const auto [status, alert, exit_code] = GENERATE(table<std::optional<int>, std::string, int>({
      {0, "", 0},
      {SIGINT, "", 0},
      {SIGTERM, "", 0},
      {SIGPIPE, "", 0},
      {exited_with(130), "", 0},
      {exited_with(1), "exited with status 1 after 100", 0},
      {SIGABRT | WCOREFLAG, "crashed with SIGABRT", 1},
      {SIGKILL, "was killed by SIGKILL", 1},
      {std::nullopt, "died of an unknown signal", 1},
  }));
  INFO(status.value_or(-1));
  const std::vector<std::string> alerts = alerts_in(run_that_ended(status));
  REQUIRE(alerts.size() == (alert.empty() ? 0 : 1));
  if (!alert.empty()) CHECK_THAT(alerts[0], Contains(alert));
  const Outcome outcome = checked(run_that_ended(status));
  CHECK(outcome.status == exit_code);
  CHECK_THAT(outcome.out, Contains(alert));
}

TEST_CASE("a descendant that ended unseen gets a note and no alert") {
  const Profile profile = with_child(run_that_ended(0), "/bin/child", std::nullopt);
  CHECK(alerts_in(profile).empty());
  const Outcome outcome = checked(profile);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Contains("a crash may be unseen"));
}

TEST_CASE("many crashes make few lines, and short ones") {
  Profile profile = run_that_ended(exited_with(8));
  for (int i = 0; i < 100; ++i)
    profile = with_child(profile, "/bin/" + std::string(200, 'x') + std::to_string(i / 10), SIGSEGV);
  const std::vector<std::string> alerts = alerts_in(profile);
  REQUIRE(alerts.size() == 5);
  CHECK_THAT(alerts[0], Contains("and so did 9 more"));
  CHECK_THAT(alerts[3], StartsWith("70 more processes"));
  CHECK_THAT(alerts[4], Contains("exited with status 8"));
  for (const std::string& line : alerts) CHECK(line.size() < 150);
}

TEST_CASE("every output of check tells of a crash") {
  const Profile profile = with_child(run_that_ended(0), "/bin/child", SIGSEGV);
  const std::string crash = "crashed with SIGSEGV";
  CHECK_THAT(checked(profile, {"--format", "markdown"}).out, StartsWith("### Fail") && Contains(crash));
  CHECK_THAT(checked(profile, {"--format", "junit"}).out,
             Contains("<failure message=\"child (pid 9001) " + crash));
  CHECK_THAT(checked(profile, {"--github"}).out,
             Contains("::error title=") && Contains("::child (pid 9001) " + crash));
  const nlohmann::json json = nlohmann::json::parse(checked(profile, {"--format", "json"}).out);
  CHECK(json["verdict"] == "fail");
  CHECK_THAT(json["alerts"].at(0), Contains(crash));
  CHECK(json["budgets"].at(0)["budget"] == "max-crashes");
  CHECK(json["budgets"].at(0)["broken"] == true);

  const Outcome unreached = checked(profile, {"--max-time", "never_reached=1s"});
  CHECK(unreached.status == 1);
  CHECK_THAT(unreached.out, Contains(crash) && Contains("never_reached"));
}

TEST_CASE("only the crashes that are allowed pass") {
  Profile profile = run_that_ended(0);
  const std::string own_program = profile.processes[0].path;
  profile = with_child(profile, own_program, SIGABRT);
  CHECK(checked(profile).status == 1);
  CHECK_THAT(checked(profile, {"--allow-death-tests"}).out, StartsWith("Pass") && Contains("Allowed: "));
  CHECK(checked(run_that_ended(SIGABRT), {"--allow-death-tests"}).status == 1);
  profile = with_child(profile, "/bin/child", SIGSEGV);
  CHECK(checked(profile, {"--allow-death-tests"}).status == 1);
  CHECK(checked(profile, {"--allow-crash", "child"}).status == 1);
  CHECK(checked(profile, {"--allow-crash", "child", "--allow-death-tests"}).status == 0);
}

TEST_CASE("diff says that a run crashed or failed before it gives a gain") {
  const SavedProfile base(run_that_ended(0, "main;work 1000"));
  const auto diff = [&](const Profile& profile) { return base.output("diff", {SavedProfile(profile).path}); };
  CHECK_THAT(diff(run_that_ended(SIGSEGV)),
             StartsWith("A run crashed. Not comparable") && Contains("SIGSEGV"));
  CHECK_THAT(diff(with_child(run_that_ended(0), "/bin/child", SIGBUS)),
             StartsWith("A run crashed. ") && Contains("SIGBUS"));
  CHECK_THAT(diff(run_that_ended(exited_with(2))), StartsWith("A run failed. ") && Contains("status 2"));
  CHECK_THAT(diff(run_that_ended(0)), StartsWith("Faster"));
}

}  // namespace prof::test
