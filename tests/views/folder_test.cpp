#include "collector/profile/folder.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <filesystem>

#include "collector/analysis/quality.h"
#include "tests/profile/segments.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

struct SegmentFolder {
  SegmentFolder() {
    for (const int64_t start_ms : {0, 30, 60})
      add(segment_of(service_recording(), start_ms, start_ms + 30), 100);
  }

  // Within the minute that service_recording() starts in.
  std::string add(const Profile& segment, int pid) const {
    const int64_t ms = (segment.summary.start_unix_ns - service_recording().summary.start_unix_ns) / kTestMs;
    std::string path =
        folder / fmt::format("app.{}.20231114T2213{}.{:03}Z.prof", pid, 20 + ms / 1000, ms % 1000);
    write_profile(segment, path);
    return path;
  }

  Outcome prof(const std::string& command, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {command, folder.path()});
    return run_prof(options);
  }

  TempFolder folder;
  SavedProfile whole{service_recording()};
};

}  // namespace

TEST_CASE_METHOD(SegmentFolder, "a folder of segments reads as their recording") {
  folder.write("notes.prof", "x");
  folder.write("app.100.20231114T221320.090Z.prof", "");
  const std::vector<std::string> options = {"--tree", "--spans", "--group-by", "thread", "--from", "20ms"};
  CHECK(prof("report", options).out == whole.output("report", options));
  CHECK(prof("info").out == whole.output("info"));
  CHECK(prof("export", {"--prefix", "thread"}).out == whole.output("export", {"--prefix", "thread"}));
  CHECK_THAT(prof("export", {"-f", "firefox"}).out, Contains("early") && Contains("late"));
  CHECK(prof("merge", {"-o", folder / "all.1.20231114T221320.000Z.prof"}).err.empty());
  const Outcome with_merged = prof("export");
  CHECK(with_merged.out == whole.output("export"));
  CHECK_THAT(with_merged.err, Contains("and 2 more: another profile holds the same stretch"));
}

TEST_CASE_METHOD(SegmentFolder, "what is no profile in a folder is left out, with a warning") {
  folder.write("other.1.20231114T221320.000Z.prof", "text");
  CHECK_THAT(prof("report").out, Contains("is not a profile") && Contains("200 samples"));
  const TempFolder empty;
  CHECK_THAT(run_prof({"info", empty.path()}).err, Contains("no profile named PROGRAM.PID.TIME.prof"));
}

TEST_CASE_METHOD(SegmentFolder, "the end of a folder goes by the clock, and earlier files are not read") {
  CHECK(prof("export", {"--last", "40ms"}).out == whole.output("export", {"--last", "40ms"}));

  folder.write("app.100.20231114T221320.000Z.prof", "this would be refused");
  for (const int pid : {200, 300}) {
    Profile restarted = service_recording(pid);
    restarted.summary.start_unix_ns += 10'000 * kTestMs;
    add(restarted, pid);
  }
  const Outcome last = prof("export", {"--last", "20ms"});
  CHECK(last.out == "main;late 40000\nmain;help 40000\n");
  CHECK_THAT(last.err, Contains("2 of the 5 profiles") && !Contains("not a profile"));
}

TEST_CASE_METHOD(SegmentFolder, "files that are deleted while a folder is read still count") {
  const StreamedProfile streamed = stream_file_or_folder(folder.path(), {});
  for (const std::string& name : names_in(folder.path())) std::filesystem::remove(folder / name);
  CHECK(analysis::assess_quality(streamed).samples == service_recording().samples.size());
}

TEST_CASE_METHOD(SegmentFolder,
                 "a service that was restarted with waiting time can be read from its folder") {
  Profile restarted = profile_from_folded("main;[waiting: poll] 5");
  restarted.summary.start_unix_ns = service_recording().summary.start_unix_ns + 10'000 * kTestMs;
  add(restarted, 200);
  CHECK_THAT(prof("report", {"--metric", "wall"}).out,
             Contains("(2 runs)") && Contains("in only some of the runs"));
}

}  // namespace prof::test
