// The commands read samples from the file twice, and sum them. They must say what the whole profile does.
#include <catch2/catch.hpp>

#include "collector/profile/file/chunk.h"
#include "tests/profile/segments.h"
#include "tests/views/every_output.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

// Several chunks, each large enough to be read ahead, and out of order between threads.
Profile long_profile() {
  Profile profile = ProfileBuilder()
                        .folded("main;work:3;+step 30\nmain;libx.so+0x10@libx.so 20\n[truncated];f 2")
                        .thread("sleeper")
                        .labels({{"request", "a"}})
                        .folded("start;mutex_lock;[waiting: futex] 400\nstart;[runnable] 1")
                        .thread("worker", "helper")
                        .labels({{"request", "b"}})
                        .folded("main;work:4 10\nmain;mutex_lock;[waiting: futex] 20")
                        .build();
  const std::vector<Sample> kinds = std::exchange(profile.samples, {});
  uint32_t random = 1;
  for (int64_t index = 0; index < 110'000; ++index) {
    random = random * 1103515245 + 12345;
    Sample& sample = profile.samples.emplace_back(kinds[(random >> 8U) % kinds.size()]);
    sample.time_ns = index * 100'000 + int64_t{random % 50} * 1000;
  }
  profile.summary.duration_ns = 11'000 * kTestMs;
  return profile;
}

std::string views_of(ProfileSource source, const analysis::Selection& selection) {
  StringOutput out;
  views::Printer printer(out, {});
  views::print_report(
      source, {.selection = selection, .tree = true, .group_by = "label:request", .locks = true}, printer);
  views::export_pprof(source, {.selection = selection}, out);
  return out.text();
}

}  // namespace

TEST_CASE("streamed samples give what those in memory do, with every filter") {
  const SavedProfile saved(long_profile());
  const Profile whole = read_profile(saved.path);
  const StreamedProfile streamed = stream_profile(saved.path);
  CHECK(streamed.profile.samples.size() < 10);
  for (const analysis::Selection& selection :
       std::vector<analysis::Selection>{{.functions = {"work"}, .from_ns = -2'000 * kTestMs},
                                        {.metric = "wall", .processes = {"app"}, .hide_idle = true},
                                        {.metric = "wall",
                                        .threads = {"sleeper"},
                                        .labels = {"request"},
                                        .from_ns = kTestMs,
                                        .to_ns = 900 * kTestMs}}) {
    CHECK(views_of(streamed, selection) == views_of(whole, selection));

    Profile narrowed = whole;
    analysis::narrow(narrowed, selection);
    for (const char* prefix : {"", "thread"}) {
      StringOutput summed;
      StringOutput expected;
      CHECK(views::export_folded(streamed, {.selection = selection, .prefix = prefix}, summed) ==
            narrowed.samples.size());
      views::write_folded(narrowed, {.selection = selection, .prefix = prefix}, expected);
      CHECK(summed.text() == expected.text());
    }
  }
}

TEST_CASE("streaming repairs and leaves out what reading does") {
  const Chunk odd{
      .metrics = {{0, {"energy", "", static_cast<Unit>(9)}}, {1, time_metrics(false)[0]}},
      .stacks = {{kNone, 3}},
      .samples = {{.value = 1'000, .metric = 0},
                  {.value = 1'000, .metric = 0},
                  {.time_ns = 7'000, .value = 2'000, .thread = 2, .stack = 0, .labels = 4, .metric = 1},
                  {.value = 3'000, .thread = 2, .metric = 1},
                  {.value = 4'000, .metric = 1}}};
  const Chunk damaged{.samples = {{.value = 5'000, .metric = 1}, {.stack = 9}}};
  const TempFolder folder;
  const std::string path =
      folder.write("p", file_header() + frame_chunk(encode_chunk(odd)) + frame_chunk(encode_chunk(damaged)));
  const StreamedProfile streamed = stream_profile(path, {.quiet = true});
  const Profile whole = read_profile(path, {.quiet = true});
  CHECK(streamed.profile.summary == whole.summary);
  CHECK_THAT(whole.summary.warnings.at(0), Contains("left out 2 samples"));
  CHECK(views_of(streamed, {}) == views_of(whole, {}));

  folder.write("p", file_header());
  CHECK_THROWS_WITH(views_of(streamed, {}), Contains("changed while it was read"));
}

TEST_CASE("a profile is read from a pipe") {
  const SavedProfile saved(service_recording());
  CHECK(output_of({{"sh", "-c", R"(cat "$1" | "$0" report /dev/stdin)", prof_path(), saved.path}}) ==
        saved.output("report"));
}

TEST_CASE("times may count from the end") {
  const SavedProfile saved(service_recording());
  CHECK(saved.output("export", {"--last", "20ms"}) == "main;late 20000\nmain;help 20000\n");
  CHECK(saved.output("export", {"--last", "1h"}) == saved.output("export"));
  CHECK(saved.output("report", {"--from", "-50ms", "--to", "-7ms", "--spans", "--tree"}) ==
        saved.output("report", {"--from", "40ms", "--to", "83ms", "--spans", "--tree"}));
  CHECK(run_prof({"check", saved.path, "--last", "20ms", "--max-cpu", "41ms"}).status == 0);
  CHECK_THAT(run_prof({"report", saved.path, "--last", "0"}).err,
             Contains("--last: ") && Contains("more than 0"));
  CHECK_THAT(run_prof({"report", saved.path, "--last", "1", "--from", "1"}).err, Contains("excludes"));
}

}  // namespace prof::test
