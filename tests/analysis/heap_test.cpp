#include "collector/analysis/heap.h"

#include <catch2/catch.hpp>
#include <map>

#include "collector/analysis/frames.h"
#include "collector/analysis/quality.h"
#include "collector/profile/merger.h"
#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

namespace {

using Catch::Contains;
using ByLeaf = std::map<std::string, int64_t>;
constexpr int64_t kStepNs = 1'000'000;  // a line of the builder's

ByLeaf by_leaf(const Profile& profile, const Selection& selection) {
  ByLeaf sums;
  for (const Sample& sample : select_samples(profile, selection))
    sums[physical_function(profile, sample.stack).name] += sample.value;
  return sums;
}

Profile ended(Profile profile, Ending ending = Ending::exited) {
  for (Process& process : profile.processes) process.ending = ending;
  return profile;
}

// Live: 200, 700, 200, 300, 700 and 300 bytes.
Profile two_humps() {
  return ended(ProfileBuilder()
                   .blocks("main;keep 2\n main;first 5\n main;first -5\n main;keep 1", 100)
                   .labels({{"phase", "late"}})
                   .blocks("main;second 4\n main;second -4", 100)
                   .build());
}

// "app" holds 5, 1, 3 and 3 bytes, and "tool" 1, 4 and 4 until it exits.
Profile two_processes() {
  Profile profile = ended(ProfileBuilder()
                              .blocks("a 5\n a -4\n a 2\n a 0", 1)
                              .thread("main", "tool")
                              .blocks("b 1\n b 3\n b 0", 1)
                              .build());
  profile.processes[1].end_ns = 3 * kStepNs;
  return profile;
}

std::string heap_lines(const Quality& quality) {
  std::string text;
  for (const auto* lines : {&quality.statement, &quality.warnings, &quality.hints}) {
    for (const std::string& line : *lines) text += line + '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("the heap metrics of exact blocks") {
  const Profile profile = two_humps();
  CHECK(by_leaf(profile, {"allocated"}) == ByLeaf{{"keep", 300}, {"first", 500}, {"second", 400}});
  CHECK(by_leaf(profile, {"allocations"}) == ByLeaf{{"keep", 3}, {"first", 5}, {"second", 4}});
  CHECK(by_leaf(profile, {"peak"}) == ByLeaf{{"keep", 200}, {"first", 500}});
  CHECK(by_leaf(profile, {"leaked"}) == ByLeaf{{"keep", 300}});
  CHECK(by_leaf(profile, {"live"}) == ByLeaf{{"keep", 300}});
  CHECK(heap_total(profile, {"peak"}).variance == 0);
}

TEST_CASE("a time range has its own peak, which counts what was live before it") {
  const Profile profile = two_humps();
  CHECK(by_leaf(profile, {.metric = "peak", .from_ns = 3 * kStepNs}) ==
        ByLeaf{{"keep", 300}, {"second", 400}});
  CHECK(by_leaf(profile, {.metric = "peak", .from_ns = 2 * kStepNs + 1, .to_ns = 2 * kStepNs + 2}) ==
        ByLeaf{{"keep", 200}, {"first", 500}});
  CHECK(by_leaf(profile, {.metric = "live", .to_ns = -kStepNs}) == ByLeaf{{"keep", 300}, {"second", 400}});
  CHECK(by_leaf(profile, {.metric = "allocated", .from_ns = 2 * kStepNs, .to_ns = 4 * kStepNs}) ==
        ByLeaf{{"keep", 100}});
  CHECK(by_leaf(profile, {.metric = "live", .to_ns = 1}).empty());
}

TEST_CASE("filters choose among the blocks of the peak, and do not move it") {
  const Profile profile = two_humps();
  CHECK(by_leaf(profile, {.metric = "peak", .functions = {"keep"}}) == ByLeaf{{"keep", 200}});
  CHECK(by_leaf(profile, {.metric = "peak", .labels = {"phase"}}).empty());
  CHECK(by_leaf(profile, {.metric = "allocated", .labels = {"phase=late"}}) == ByLeaf{{"second", 400}});
}

TEST_CASE("the peak is of the selected processes together, while they run") {
  const Profile profile = two_processes();
  CHECK(by_leaf(profile, {"peak"}) == ByLeaf{{"a", 3}, {"b", 4}});
  CHECK(by_leaf(profile, {.metric = "peak", .processes = {"app"}}) == ByLeaf{{"a", 5}});
  CHECK(by_leaf(profile, {.metric = "peak", .from_ns = 3 * kStepNs + 1}) == ByLeaf{{"a", 3}});
  CHECK(by_leaf(profile, {"leaked"}) == ByLeaf{{"a", 3}, {"b", 4}});
  CHECK(by_leaf(profile, {"live"}) == ByLeaf{{"a", 3}});
  CHECK(by_leaf(profile, {.metric = "live", .processes = {"tool"}}) == ByLeaf{{"b", 4}});
  CHECK(by_leaf(profile, {.metric = "live", .processes = {"tool"}, .to_ns = 4 * kStepNs}).empty());
}

TEST_CASE("processes that outlive a recording are all live at its end") {
  CHECK(by_leaf(ended(two_processes(), Ending::none), {"live"}) == ByLeaf{{"a", 3}, {"b", 4}});
}

TEST_CASE("an exec frees all") {
  Profile profile = two_processes();
  profile.processes[1].ending = Ending::replaced;
  CHECK(by_leaf(profile, {"leaked"}) == ByLeaf{{"a", 3}});
  CHECK(by_leaf(profile, {.metric = "leaked", .to_ns = 2 * kStepNs}) == ByLeaf{{"a", 1}, {"b", 4}});
}

TEST_CASE("merged runs each have their peak, and a time lies in one of them") {
  ProfileMerger merger(MergeKind::repeats);
  merger.add(two_humps(), "one");
  merger.add(two_processes(), "two");
  const Profile profile = merger.finish();
  CHECK(by_leaf(profile, {"peak"}) == ByLeaf{{"keep", 200}, {"first", 500}, {"a", 3}, {"b", 4}});
  CHECK(by_leaf(profile, {"live"}) == ByLeaf{{"keep", 300}, {"a", 3}});
  CHECK(by_leaf(profile, {.metric = "live", .to_ns = 7 * kStepNs}) == ByLeaf{{"a", 5}, {"b", 1}});
}

TEST_CASE("a restatement replaces what was live, and allocates nothing") {
  Profile profile = ended(ProfileBuilder().blocks("old 4\n gone 2\n old 4\n old -1", 10).build());
  profile.heap[2].restates = true;
  profile.heap[2].allocated = 0;
  CHECK(by_leaf(profile, {"peak"}) == ByLeaf{{"old", 40}, {"gone", 20}});
  CHECK(by_leaf(profile, {"leaked"}) == ByLeaf{{"old", 30}});
  CHECK(by_leaf(profile, {"allocated"}) == ByLeaf{{"old", 40}, {"gone", 20}});
  ByLeaf counts;
  for (const HeapChange& change : plain_heap_changes(profile, {"live"})) {
    CHECK(!change.restates);
    counts[physical_function(profile, change.stack).name] += change.live;
  }
  CHECK(counts == ByLeaf{{"old", 3}, {"gone", 0}});
}

TEST_CASE("a sample stands for the inverse of its chance, and no fraction is lost") {
  ProfileBuilder builder;
  for (int index = 0; index < 100; ++index)
    builder.blocks("often 1\n once" + std::to_string(index) + " 1", 1999, 1000);
  const Profile profile = builder.build();
  const double chance = 1 - std::exp(-2.0);
  const Estimate bytes = heap_total(profile, {"allocated"});
  CHECK(bytes.value == Approx(200 * 1999 / chance));
  CHECK(bytes.variance == Approx(200 * 1999.0 * 1999 * (1 - chance) / (chance * chance)));
  CHECK(total_value(select_samples(profile, {"allocations"})) == std::llround(200 / chance));
  CHECK(by_leaf(profile, {"allocations"})["often"] == Approx(100 / chance).margin(1));
}

TEST_CASE("a block counts for the caller of operator new") {
  const Profile profile = ProfileBuilder().blocks("main;make;operator new[];operator new 1", 8).build();
  CHECK(by_leaf(profile, {"allocated"}) == ByLeaf{{"make", 8}});
}

TEST_CASE("the statement tells leaks from what a killed or running process held") {
  CHECK_THAT(heap_lines(assess_quality(two_humps())),
             Catch::StartsWith("Heap: peak 700 B, leaked 300 B\nAllocated: 1.2 kB in 12 allocations\n") &&
                 Contains("no sampling error") && !Contains("killed") && !Contains("no samples"));
  CHECK_THAT(heap_lines(assess_quality(ended(two_humps(), Ending::killed))),
             Contains("leaked 300 B") && Contains("app (pid 1000) was killed"));
  CHECK_THAT(heap_lines(assess_quality(ended(two_humps(), Ending::none))),
             Contains("live 300 B in what was still running") && !Contains("leaked"));
}

TEST_CASE("hints name a finer interval, and memory that is not heap") {
  const auto text_for = [](int blocks, uint64_t resident_bytes, const char* program = "app") {
    Profile profile = ended(
        ProfileBuilder().thread("main", program).blocks("f " + std::to_string(blocks), 64, 1 << 19).build());
    profile.processes[0].memory = {resident_bytes, 1000, 2};
    return heap_lines(assess_quality(profile));
  };
  CHECK_THAT(text_for(4, 3'000'000),
             Contains("uncertain by 50%: record with --heap-interval 4KiB") &&
                 Contains("Resident memory: peak 3.0 MB, 1,002 page faults (2 major)") && !Contains("mmap"));
  CHECK_THAT(text_for(0, 3'000'000), Contains("leaked under 1.6 MB") && Contains("can be missed"));
  CHECK_THAT(text_for(400, 250'000'000), !Contains("uncertain") && !Contains("mmap"));
  CHECK_THAT(text_for(400, 2'000'000'000), Contains("mmap") && !Contains("PYTHONMALLOC"));
  CHECK_THAT(text_for(400, 2'000'000'000, "python3.11"), Contains("PYTHONMALLOC=malloc"));
}

}  // namespace prof
