#include "collector/recording/session.h"

#include <catch2/catch.hpp>
#include <random>

#include "collector/base/output.h"
#include "collector/launch/program_environment.h"
#include "collector/profile/reader.h"
#include "tests/capture/mock_program.h"
#include "tests/support/files.h"

namespace prof::test {

using namespace capture;
using namespace launch;
using namespace recording;

namespace {

// A Session with one mock process.
class MockRecording {
 public:
  explicit MockRecording(const RecordSettings& settings = {.task_clock = false})
      : program_(listener_.session()),
        session_(std::move(listener_), settings, destination_, {getpid(), "app"}) {
    thread = program_.start("app", 3 * kMillisecondNs);
    program_.say_hello();
  }

  Profile publish() {
    session_.drain();
    session_.publish([] { return false; });
    REQUIRE(program_.header().file_complete == 1);
    return read_profile(folder_ / "out.prof");
  }
  Profile finish() {
    REQUIRE_FALSE(session_.finish([] { return false; }));
    return read_profile(folder_ / "out.prof");
  }
  void span(int64_t time_ns, shared::SpanPhase phase, uint32_t depth, const char* name = "") {
    thread.event(shared::RecordType::span, shared::SpanRecord{{}, time_ns, phase, depth}, name);
  }

  MockThread thread;

 private:
  TempFolder folder_;
  Destination destination_{folder_ / "out.prof"};
  Listener listener_;
  MockProgram program_;
  Session session_;
};

std::string root_name(const Profile& profile, StackId stack) {
  while (profile.stacks[stack].parent != kNone) stack = profile.stacks[stack].parent;
  return profile.functions[profile.locations[profile.stacks[stack].location].frames[0].function].name;
}

TEST_CASE("start-up time, labels and a stack that cannot be unwound all reach the profile") {
  MockRecording recording;
  recording.thread.sample(monotonic_now_ns(), "",
                          {{"test", "process"}, {"phase", "load"}, {"test", "thread"}});
  recording.thread.sample(monotonic_now_ns());
  const Profile profile = recording.finish();
  REQUIRE(profile.samples.size() == 3);
  CHECK(root_name(profile, profile.samples[0].stack) == "[process start-up]");
  CHECK(profile.samples[0].value == 3 * kMillisecondNs);
  CHECK(root_name(profile, profile.samples[1].stack) == "[truncated]");
  CHECK(profile.label_sets.at(profile.samples[1].labels) == LabelSet{{"phase", "load"}, {"test", "thread"}});
  CHECK(profile.samples[2].labels == kNone);
  REQUIRE(profile.summary.truncated.size() == 1);
  CHECK(profile.summary.truncated.begin()->second == 2);
}

TEST_CASE("a span that lost its beginning or its end does not mismatch the rest") {
  using shared::SpanPhase;
  MockRecording recording;
  recording.span(monotonic_now_ns(), SpanPhase::begin, 0, "whole");
  recording.span(monotonic_now_ns(), SpanPhase::end, 1);
  recording.span(monotonic_now_ns(), SpanPhase::begin, 1, "end lost");
  recording.span(monotonic_now_ns(), SpanPhase::end, 0);
  recording.span(monotonic_now_ns(), SpanPhase::begin, UINT32_MAX, "too deep");
  recording.span(monotonic_now_ns(), SpanPhase::begin, 0, "open at exit");
  std::set<std::string> names;
  for (const Span& span : recording.finish().spans) names.insert(span.name);
  CHECK(names == std::set<std::string>{"whole", "open at exit"});
}

TEST_CASE("nothing before the delay is recorded, and the profile says why it is empty") {
  MockRecording recording({.task_clock = false, .delay = std::chrono::hours(1)});
  recording.thread.sample(monotonic_now_ns());
  const Profile profile = recording.finish();
  CHECK(profile.samples.empty());
  CHECK(profile.summary.cpu_ns == 0);
  CHECK(profile.summary.warnings.size() == 1);
}

TEST_CASE("a published profile is complete, and recording goes on") {
  MockRecording recording;
  recording.thread.sample(monotonic_now_ns());
  const Profile early = recording.publish();
  CHECK(early.summary.finished);
  CHECK(early.samples.size() == 2);
  recording.thread.sample(monotonic_now_ns());
  CHECK(recording.finish().samples.size() == 3);
}

TEST_CASE("a thread's last moments count, though all its samples have been written") {
  MockRecording recording;
  recording.thread.slot->tid = INT32_MAX;  // so that /proc cannot contradict it
  recording.thread.cpu_ns = recording.thread.slot->start_cpu_ns;
  recording.thread.sample(monotonic_now_ns(), "", {{"phase", "last"}});
  recording.publish();
  recording.thread.cpu_ns += 700'000;
  recording.thread.end();
  const Profile profile = recording.finish();
  REQUIRE(profile.samples.size() == 3);
  CHECK(profile.samples[2].value == 700'000);
  CHECK(profile.samples[2].stack == profile.samples[1].stack);
  CHECK(profile.samples[2].labels == profile.samples[1].labels);
}

TEST_CASE("an earlier file gives way only to a recording that succeeds") {
  using Names = std::vector<std::string>;
  const TempFolder folder;
  const std::string path = folder.write("a.prof", "earlier");
  const std::string outcome = GENERATE("commit", "salvage", "abandon");
  {
    Destination destination(path);
    const Descriptor file = destination.take_file();
    REQUIRE(write_fully(file.get(), "later"));
    CHECK_THROWS_WITH(Destination(path), Catch::Contains("another recording is writing it"));
    if (outcome == "commit") destination.commit();
    if (outcome == "salvage") CHECK(read_text(destination.salvage()) == "later");
  }
  CHECK(read_text(path) == (outcome == "commit" ? "later" : "earlier"));
  CHECK(names_in(folder.path()) ==
        (outcome == "salvage" ? Names{"a.prof", "a.prof.partial"} : Names{"a.prof"}));
}

TEST_CASE("a recording that never began leaves no file") {
  const TempFolder folder;
  { const Destination destination(folder / "a.prof"); }
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("the library goes after other preloads, in place of any other copy") {
  CHECK(preload_list("", "/b/libprof.so") == "/b/libprof.so");
  CHECK(preload_list("one.so /a/libprof.so::two.so", "/b/libprof.so") == "one.so:two.so:/b/libprof.so");
  CHECK(preload_list("libprof.so one.so", "") == "one.so");
}

TEST_CASE("equal stack nodes get one id, counted up from 0") {
  std::mt19937 random(7);
  StackTable table;
  std::map<std::pair<StackId, LocationId>, StackId> model;
  bool agree = true;
  StackId parent = kNone;
  for (int i = 0; i < 50'000; ++i) {
    if (random() % 20 == 0) parent = kNone;
    const StackNode node{parent, static_cast<LocationId>(random() % 3)};
    const auto [known, is_new] = model.try_emplace({node.parent, node.location}, model.size());
    const StackTable::Entry entry = table.intern(node);
    agree = agree && entry.id == known->second && entry.is_new == is_new && table[entry.id] == node;
    parent = entry.id;
  }
  CHECK(agree);
}

}  // namespace
}  // namespace prof::test
