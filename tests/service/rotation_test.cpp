#include <filesystem>

#include "collector/profile/reader.h"
#include "tests/service/service.h"

namespace prof::test {
namespace {

using Catch::Contains;

Invocation into_folder(const Recording& recording, const std::string& folder,
                       std::map<std::string, std::string> settings) {
  Invocation invocation = recording.preload(server());
  invocation.environment["PROF_OUTPUT"] = folder;
  invocation.environment.merge(settings);
  return invocation;
}

int64_t sum_of(const Profile& profile, MetricId metric) {
  int64_t sum = 0;
  for (const Sample& sample : profile.samples) sum += sample.metric == metric ? sample.value : 0;
  return sum;
}

TEST_CASE("merged segments are the one recording that they came from") {
  const Recording recording;
  const std::string folder = recording.folder() / "new/segments";
  Service service(recording, into_folder(recording, folder, {{"PROF_ROTATE", "100ms"}, {"PROF_WALL", "1"}}));
  const std::string whole_path = service.captures() / "whole";
  RunningProgram capture(
      {{prof_path(), "capture", service.pid(), "--last", "1h", "--for", "1h", "-o", whole_path}});
  REQUIRE(eventually([&] {
    return run_prof({"export", whole_path}).out.find("morning") != std::string::npos;
  }));
  service.pass_noon();
  const size_t before_noon = names_in(folder).size();
  REQUIRE(eventually([&] { return names_in(folder).size() >= before_noon + 4; }));
  service.stop();
  REQUIRE(capture.wait().status == 0);

  std::vector<std::string> merge = {prof_path(), "merge", "-o", recording.file()};
  for (const std::string& name : names_in(folder)) {
    CHECK_THAT(name, Catch::Matches("server\\." + service.pid() + R"(\.\d{8}T\d{6}\.\d{3}Z\.prof)"));
    const Profile segment = read_profile(merge.emplace_back(folder + "/" + name));
    CHECK(segment.summary.finished);
    CHECK(std::ranges::count(segment.functions, "[unknown]", &Function::name) == 0);
    CHECK(std::ranges::count(segment.threads, 0, &Thread::tid) == 0);
  }
  CHECK(run({merge}).err.empty());
  const Profile merged = read_profile(recording.file());
  const Profile whole = read_profile(whole_path);
  CHECK(merged.samples.size() == whole.samples.size());
  const auto rounding_ns = static_cast<double>(whole.samples.size()) * 1000;
  for (const MetricId metric : {kCpuMetric, kWallMetric})
    CHECK(sum_of(merged, metric) == Approx(sum_of(whole, metric)).margin(rounding_ns));
  CHECK(merged.summary.cpu_ns == Approx(whole.summary.cpu_ns).margin(rounding_ns));
  CHECK(sum_of(merged, kCpuMetric) == Approx(merged.summary.cpu_ns).epsilon(0.1));
  CHECK(merged.summary.duration_ns == whole.summary.duration_ns);
  CHECK(merged.threads.size() == 3);
  CHECK(merged.processes.size() == 2);
  const auto length_of_spans = [](const Profile& profile) {
    int64_t length_ns = 0;
    for (const Span& span : profile.spans) length_ns += span.end_ns - span.start_ns;
    return length_ns;
  };
  CHECK(merged.spans.size() == 2);
  CHECK(std::abs(length_of_spans(merged) - length_of_spans(whole)) < 10'000);
  CHECK(recording.folded({"--label", "time=evening"}).share("main;serve;evening") > 0.8);
}

TEST_CASE("keeping a few files removes the program's oldest, and no others") {
  const Recording recording;
  const TempFolder folder;
  const std::vector<std::string> others = {"notes.txt", "other.1.20200101T000000.000Z.prof", "server.1.prof",
                                           "server.two.1.20200101T000000.000Z.prof"};
  for (const std::string& name : others) folder.write(name, "x");
  const std::string earlier_run = folder.write("server.1.20200101T000000.000Z.prof", "x");
  Service service(recording,
                  into_folder(recording, folder.path(), {{"PROF_ROTATE", "50ms"}, {"PROF_KEEP", "2"}}));
  CHECK(eventually([&] { return !file_exists(earlier_run); }));
  output_of({{prof_path(), "capture", service.pid(), "--last", "1h", "--for", "200ms", "-o", folder.path()}});
  service.stop();
  const std::vector<std::string> names = names_in(folder.path());
  CHECK(names.size() == others.size() + 3);
  CHECK(std::ranges::count_if(names, [](auto& name) { return name.ends_with("Z.capture.prof"); }) == 1);
  for (const std::string& name : others) CHECK(file_exists(folder / name));
}

TEST_CASE("rotation writes nothing during the delay") {
  const TempFolder folder;
  output_of({{prof_path(), "record", "-o", folder.path(), "--rotate", "10ms", "--delay", "1h", "--", "sleep",
              "0.1"}});
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("each run gets a file of its own in a folder, unless it never starts") {
  const TempFolder folder;
  for (int i = 0; i < 2; ++i)
    CHECK_THAT(run_prof({"record", "-o", folder.path(), "--", "true"}).err,
               Contains("wrote " + folder / "true."));
  const std::vector<std::string> names = names_in(folder.path());
  CHECK(names.size() == 2);

  const TempFolder other;
  const std::string broken = other.write("true", "#!/no/such/interpreter\n");
  std::filesystem::permissions(broken, std::filesystem::perms::owner_all);
  CHECK(run_prof({"record", "-o", folder.path(), "--keep", "1", "--", broken}).status == 127);
  CHECK(names_in(folder.path()) == names);
}

TEST_CASE("rotation says when it cannot write, and goes on when it can") {
  const Recording recording;
  const std::string folder = recording.folder() / "segments";
  Service service(recording, into_folder(recording, folder, {{"PROF_ROTATE", "50ms"}}));
  const auto has_said = [&](const char* text) {
    return service.program().err().find(text) != std::string::npos;
  };
  // The collector makes the folder again, unless a file gets there first.
  const std::string obstacle = recording.folder().write("obstacle", "");
  REQUIRE(eventually([&] {
    std::error_code error;
    std::filesystem::remove_all(folder, error);
    return rename(obstacle.c_str(), folder.c_str()) == 0;
  }));
  CHECK(eventually([&] { return has_said("the next segment will be tried"); }));
  service.pass_noon();
  unlink(folder.c_str());
  CHECK(eventually([&] { return has_said("works again"); }));
  CHECK(eventually([&] { return run_prof({"export", folder}).out.find("evening") != std::string::npos; }));
  service.stop();
}

}  // namespace
}  // namespace prof::test
