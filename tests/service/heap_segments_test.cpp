#include "collector/analysis/heap.h"
#include "collector/profile/folder.h"
#include "tests/service/service.h"

namespace prof::test {
namespace {

using Holdings = std::map<std::string, int64_t>;

const Holdings kMorning = {
    {"hold_in_plugin", 300'001}, {"hold_in_thread", 200'001}, {"hold_until_noon", 100'001}};
const Holdings kEvening = {
    {"hold_in_plugin", 300'001}, {"hold_in_thread", 200'001}, {"hold_after_noon", 50'001}};

Invocation holder(const Recording& recording, std::vector<std::string> options) {
  options.insert(options.end(), {"--heap-interval", "1"});
  Invocation invocation = recording.record(
      {{build_path("tests/service/holder"), build_path("tests/service/libholder_plugin.so")}}, options);
  if (std::ranges::count(options, "--rotate") != 0)
    invocation.arguments.at(3) = recording.folder() / "segments/";
  return invocation;
}

// By the function that allocated, without libc's small blocks.
Holdings holdings(const Profile& profile, const analysis::Selection& selection) {
  Holdings found;
  for (const Sample& sample : analysis::heap_samples(profile, selection)) {
    const Location& leaf = profile.locations[profile.stacks[sample.stack].location];
    found[profile.functions[leaf.frames[0].function].name] += sample.value;
    CHECK(profile.threads[sample.thread].tid != 0);
  }
  std::erase_if(found, [](const auto& entry) { return entry.second < 50'000; });
  return found;
}

TEST_CASE("each segment has the whole live heap, and their merge counts it once") {
  const Recording recording;
  const std::string folder = recording.folder() / "segments";
  Service service(recording, holder(recording, {"--rotate", "50ms"}));
  service.pass_noon();
  const size_t before_noon = names_in(folder).size();
  REQUIRE(eventually([&] { return names_in(folder).size() >= before_noon + 5; }));
  service.stop();

  const std::vector<std::string> names = names_in(folder);
  const Profile last = read_profile(folder + "/" + names.back());
  CHECK(holdings(last, {"leaked"}) == kEvening);
  CHECK(holdings(last, {.metric = "leaked", .labels = {"tenant=acme"}}) ==
        Holdings{{"hold_in_thread", 200'001}});
  CHECK(holdings(last, {"allocated"}).empty());

  const Profile merged = read_file_or_folder(folder, {});
  CHECK(merged.threads.size() == 2);
  CHECK(holdings(merged, {"peak"}) == kMorning);
  CHECK(holdings(merged, {"leaked"}) == kEvening);
  CHECK(holdings(merged, {"allocated"}).size() == 4);
}

TEST_CASE("a capture has the blocks that were allocated before it") {
  const Recording recording;
  const bool idle = GENERATE(false, true);
  Service service(recording, holder(recording, {idle ? "--idle" : "-q"}));
  // The collector may not have read them yet.
  const auto shows = [&](const std::vector<std::string>& options, const Holdings& expected) {
    return eventually([&] {
      const Profile profile = read_profile(service.capture("now", options));
      return holdings(profile, {"live"}) == expected && holdings(profile, {"allocated"}).empty();
    });
  };
  if (!idle) CHECK(shows({"--last", "1ms"}, kMorning));
  CHECK(shows({"--for", "10ms"}, kMorning));
  service.pass_noon();
  CHECK(shows({"--for", "10ms"}, kEvening));
  service.stop();
  CHECK(holdings(read_profile(recording.file()), {"leaked"}) == kEvening);
}

}  // namespace
}  // namespace prof::test
