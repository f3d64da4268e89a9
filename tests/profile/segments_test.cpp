#include "tests/profile/segments.h"

#include <catch2/catch.hpp>

#include "collector/analysis/quality.h"
#include "collector/profile/merger.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "tests/support/files.h"

namespace prof {
namespace {

using Catch::Contains;

Profile merged_of(const std::vector<Profile>& parts, MergeKind kind = MergeKind::repeats) {
  ProfileMerger merger(kind);
  char name = 'a';
  for (const Profile& part : parts) merger.add(part, std::string(1, name++));
  return merger.finish();
}

// With its threads in the order of `whole`, which has the same names.
Profile with_threads_as_in(const Profile& whole, Profile profile) {
  std::vector<ThreadId> ids;
  for (const Thread& thread : profile.threads)
    ids.push_back(static_cast<ThreadId>(std::ranges::find(whole.threads, thread.name, &Thread::name) -
                                        whole.threads.begin()));
  REQUIRE(ids.size() == whole.threads.size());
  for (size_t id = 0; const Thread& thread : std::vector(profile.threads))
    profile.threads.at(ids[id++]) = thread;
  for (Sample& sample : profile.samples) sample.thread = ids[sample.thread];
  for (Span& span : profile.spans) span.thread = ids[span.thread];
  std::ranges::sort(profile.samples, {},
                    [](const Sample& sample) { return std::pair(sample.time_ns, sample.thread); });
  return profile;
}

}  // namespace

TEST_CASE("segments in any order merge into their recording") {
  const Profile whole = service_recording();
  const MergeKind kind = GENERATE(MergeKind::repeats, MergeKind::shards);
  std::vector<int64_t> starts = {0, 30, 60};
  do {
    std::vector<Profile> segments;
    for (const int64_t start : starts) segments.push_back(segment_of(whole, start, start + 30));
    const Profile merged = with_threads_as_in(whole, merged_of(segments, kind));
    CHECK(merged.summary == whole.summary);
    CHECK(merged.processes == whole.processes);
    CHECK(merged.threads == whole.threads);
    CHECK(merged.spans == whole.spans);
    CHECK(merged == whole);
  } while (std::ranges::next_permutation(starts).found);
}

TEST_CASE("a thread that starts beside the seam of two segments is one thread, and not an earlier one") {
  const Profile whole = service_recording();
  std::vector<Profile> segments = {segment_of(whole, 0, 43), segment_of(whole, 43, 90)};
  Thread& again = *std::ranges::find(segments[1].threads, "again", &Thread::name);
  SECTION("seen only after the seam") { again.start_ns = 0; }
  SECTION("seen before it") {
    segments[0].threads.push_back({0, again.tid, "again", 45 * kTestMs, 45 * kTestMs});
  }
  CHECK(merged_of(segments).threads.size() == whole.threads.size());
}

TEST_CASE("a stretch that is given twice counts once, and a partial overlap is refused") {
  const Profile whole = service_recording();
  const Profile merged =
      merged_of({segment_of(whole, 20, 70), segment_of(whole, 0, 30), segment_of(whole, 0, 90), whole});
  CHECK(merged.samples.size() == whole.samples.size());
  CHECK(merged.summary.cpu_ns == whole.summary.cpu_ns);
  CHECK_THAT(merged.summary.warnings.at(0), Contains("left out d and 2 more"));
  CHECK_THROWS_WITH(merged_of({segment_of(whole, 20, 70), segment_of(whole, 0, 30)}),
                    Contains("b and a are of one recording and overlap by 10.0 ms"));
}

TEST_CASE("copies of one profile alone merge as repeats, with a warning") {
  const Profile merged = merged_of({service_recording(), service_recording()});
  CHECK(merged.summary.runs == 2);
  CHECK_THAT(merged.summary.warnings.at(0), Contains("a and b are the same recording"));
}

TEST_CASE("a gap between segments is told, and can be filled later") {
  const Profile whole = service_recording();
  const test::TempFolder folder;
  write_profile(merged_of({segment_of(whole, 0, 30), segment_of(whole, 60, 90)}), folder / "p");
  const Profile ends = read_profile(folder / "p");
  CHECK(ends.summary.runs == 1);
  CHECK(ends.spans.size() == 1);
  CHECK_THAT(analysis::assess_quality(ends).warnings.at(0), Contains("1 gap: 30.0 ms of 90.0 ms"));
  const Profile filled = merged_of({ends, segment_of(whole, 30, 60)});
  CHECK(filled.summary == whole.summary);
  CHECK(filled.samples.size() == whole.samples.size());
}

TEST_CASE("segments with and without waiting time merge, and say how much has it") {
  const Profile whole = service_recording();
  Profile with_wall = segment_of(whole, 30, 90);
  with_wall.summary.wall = true;
  with_wall.metrics = time_metrics(true);
  const Profile merged = merged_of({segment_of(whole, 0, 30), with_wall});
  CHECK(merged.metrics == time_metrics(true));
  CHECK_THAT(merged.summary.warnings.at(0),
             Contains("waiting time was recorded for only 60.0 ms of 90.0 ms"));
}

TEST_CASE("segments of two recordings are two runs") {
  const Profile first = service_recording(1);
  const Profile second = service_recording(2);
  const Profile merged = merged_of({segment_of(first, 30, 90), second, segment_of(first, 0, 30)});
  CHECK(merged.summary.runs == 2);
  CHECK(merged.summary.recording == 0);
  CHECK(merged.summary.duration_ns == 180 * kTestMs);
  CHECK(merged.threads.size() == 2 * first.threads.size());
  CHECK(merged.summary.warnings.empty());
}

TEST_CASE("a warning that each segment gives with its own figures is not listed for all") {
  std::vector<Profile> segments;
  for (int64_t start = 0; start < 90; start += 10) {
    segments.push_back(segment_of(service_recording(), start, start + 10));
    segments.back().summary.warnings = {std::to_string(start) + " were left out"};
  }
  CHECK(merged_of(segments).summary.warnings ==
        std::vector<std::string>{"0 were left out", "10 were left out", "20 were left out",
                                 "later segments have 6 more warnings like these"});
}

}  // namespace prof
