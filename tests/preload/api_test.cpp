#include <catch2/catch.hpp>

#include <map>
#include <set>

#include "collector/analysis/frames.h"
#include "collector/profile/reader.h"
#include "tests/support/product.h"

namespace prof::test {

using namespace analysis;

namespace {

Profile profile_of_api_use(const std::string& mode, const std::vector<std::string>& options = {}) {
  const Recording recording;
  REQUIRE(output_of(recording.record({.arguments = {build_path("tests/preload/uses_api"), mode}}, options)) ==
          "ok\n");
  return read_profile(recording.file());
}

bool passes_through(const Profile& profile, const Sample& sample, const std::string& name) {
  return std::ranges::any_of(frames_of(profile, sample.stack), [&](const SourceFrame* frame) {
    return profile.functions[frame->function].name == name;
  });
}

LabelSet labels_on(const Profile& profile, const Sample& sample) {
  return sample.labels == kNone ? LabelSet{} : profile.label_sets[sample.labels];
}

using LabelSets = std::set<LabelSet>;

LabelSets labels_under(const Profile& profile, const std::string& function) {
  LabelSets sets;
  for (const Sample& sample : profile.samples) {
    if (passes_through(profile, sample, function)) sets.insert(labels_on(profile, sample));
  }
  return sets;
}

std::set<std::string> values_of(const LabelSets& sets, const std::string& key) {
  std::set<std::string> values;
  for (const LabelSet& labels : sets) values.insert(std::map(labels.begin(), labels.end())[key]);
  return values;
}

}  // namespace

TEST_CASE("prof.h does nothing without the preload") {
  CHECK(output_of({.arguments = {build_path("tests/preload/uses_api_in_c")}}) == "ok\n");
  for (const char* mode : {"spans", "limits"}) {
    CHECK(output_of({.arguments = {build_path("tests/preload/uses_api"), mode}}) == "ok\n");
  }
}

TEST_CASE("prof.h works from C in a program that is not position-independent") {
  const Recording recording;
  REQUIRE(output_of(recording.preload({.arguments = {build_path("tests/preload/uses_api_in_c")}})) == "ok\n");
  CHECK(labels_under(read_profile(recording.file()), "clock") == LabelSets{{{"language", "C"}}});
}

TEST_CASE("scoped labels nest, and a thread's label overrides the process's") {
  const Profile profile = profile_of_api_use("scopes");
  CHECK(labels_under(profile, "in_outer") == LabelSets{{{"shard", "7"}, {"test", "outer"}}});
  CHECK(labels_under(profile, "in_inner") == LabelSets{{{"shard", "own"}, {"test", "inner"}}});
  CHECK(labels_under(profile, "in_outer_again") == labels_under(profile, "in_outer"));
  CHECK(labels_under(profile, "unlabelled") == LabelSets{LabelSet{{"shard", "7"}}});
  CHECK(labels_under(profile, "in_other_thread") == labels_under(profile, "unlabelled"));
}

TEST_CASE("labels flipped at full speed are never wrong or torn") {
  const Profile profile = profile_of_api_use("flip", {"-F", "10000"});
  const std::string a(95, 'a');
  const std::string b(47, 'b');
  CHECK(values_of(labels_under(profile, "under_a"), "own") == std::set{a});
  CHECK(values_of(labels_under(profile, "under_b"), "own") == std::set{b});
  for (const LabelSet& labels : profile.label_sets) {
    for (const auto& label : labels) {
      CAPTURE(label.first, label.second);
      CHECK((label.first == "own" || label.first == "shared"));
      CHECK((label.second == a || label.second == b));
    }
  }
}

TEST_CASE("spans nest and marks fall inside them") {
  const Profile profile = profile_of_api_use("spans");
  std::map<std::string, Span> spans;
  for (const Span& span : profile.spans) spans[span.name] = span;
  REQUIRE(profile.spans.size() == 3);
  CHECK(spans.at("cache miss").instant);
  CHECK(spans.at("request").start_ns + 9'000'000 < spans.at("query").start_ns);
  CHECK(spans.at("query").start_ns <= spans.at("cache miss").start_ns);
  CHECK(spans.at("cache miss").start_ns + 9'000'000 < spans.at("query").end_ns);
  CHECK(spans.at("query").end_ns + 9'000'000 < spans.at("request").end_ns);
}

TEST_CASE("paused time is in no sample, not even the next one") {
  const Profile profile = profile_of_api_use("pause");
  CHECK(labels_under(profile, "while_paused").empty());
  CHECK_FALSE(labels_under(profile, "after_pause").empty());
  CHECK(total_value(profile.samples) < 250'000'000);
}

TEST_CASE("labels of any length are read whole, up to the edge of memory") {
  const Recording recording;
  CHECK(output_of(recording.record({.arguments = {build_path("tests/preload/uses_api"), "lengths"}})) ==
        "ok\n");
}

TEST_CASE("labels past the limits are cut or dropped, and counted") {
  const Profile profile = profile_of_api_use("limits");
  const LabelSets sets = labels_under(profile, "in_outer");
  REQUIRE(sets.size() == 1);
  CHECK(sets.begin()->size() == 8);
  CHECK(values_of(sets, std::string(31, 'k')) == std::set{std::string(95, 'v')});
  std::multiset<uint64_t> counts;
  for (const auto& counter : profile.summary.counters) {
    if (counter.first.find("label") != std::string::npos) counts.insert(counter.second);
  }
  CHECK(counts == std::multiset<uint64_t>{1, 13});
}

}  // namespace prof::test
