#include <elf.h>

#include <catch2/catch.hpp>
#include <thread>

#include "collector/analysis/frames.h"
#include "collector/profile/file/chunk.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/files.h"

namespace prof {

using namespace analysis;

namespace {

using Catch::Contains;

// version1.prof holds this, as the first release wrote it, but for what the reader derives.
Profile first_release_profile() {
  return {.summary = {{"app", "", "a b"},
                      "timer",
                      997,
                      true,
                      1'700'000'000'123'456'789,
                      9'000'000,
                      8'000'000,
                      7'000,
                      {{"ring full", 3}},
                      {{"no rule", 2}},
                      {{"labels cut", 1}},
                      {{"/bin/static", "static", 4}},
                      {},
                      {"a warning"},
                      2,
                      false,
                      true},
          .metrics = time_metrics(true),
          .modules = {{"/bin/app", "abcd", ModuleKind::elf, true, true, EM_X86_64},
                      {"[jit]", "", ModuleKind::jit, false, false, EM_X86_64}},
          .functions = {{"main", "main(int, char**)", "app.c", 3, 0},
                        {"inl\xff\n", "", "app.h", 7, 0},
                        {"[jit]+0x1", "", "", 0, 1, false, FrameKind::generated, Marker::none, 1}},
          .locations = {{0, 0x1234, {{0, "app.c", 5}, {1, "app.h", 8}}}, {1, UINT64_MAX, {{2, "", 0}}}},
          .stacks = {{kNone, 0}, {0, 1}, {kNone, 1}},
          .processes = {{7, kNone, "/bin/sh", {"sh", ""}, -1'000, 2'000},
                        {8, 0, "/bin/app", {"app"}, 2'000, 9'000'000}},
          .threads = {{0, 7, "sh", 0, 2'000}, {1, 9, "worker", 3'000, 8'000'000}},
          .label_sets = {{{"a", ""}, {"b", "c"}}},
          .samples = {{5'000'000, 1'003'000, 1, 1, 0, SampleState::kernel},
                      {1'000, 1'000, 0, 2, kNone, SampleState::user},
                      {8'000'000, 3'000'000, 1, 0, kNone, SampleState::waiting, kWallMetric}},
          .spans = {{1, "span", 4'000, 6'000, false}, {0, "mark", 1'000, 1'000, true}}};
}

Profile profile_with_every_field() {
  Profile profile = first_release_profile();
  profile.summary.unsampled = {{"blocked", "/bin/app", "worker", 9, 2, 6'000}};
  profile.summary.timed_out = profile.summary.timer_asked = profile.summary.jit = true;
  profile.modules[1].missed_in_debug_dirs = profile.modules[1].missed_in_debuginfod = true;
  profile.metrics.push_back({"allocated", "allocated memory", Unit::bytes});
  profile.modules[0].machine = EM_AARCH64;
  profile.functions[0].start = 0x1200;
  profile.functions[0].size = 0x80;
  profile.functions[2].unit = "util.c";
  profile.functions.push_back(marker_function(Marker::waiting, "futex"));
  profile.samples.push_back({8'500'000, 4097, 1, 0, kNone, SampleState::none, 2});
  profile.metrics.push_back(heap_metrics().back());
  profile.summary.heap_interval = 4096;
  profile.processes[1].ending = Ending::killed;
  profile.processes[1].memory = {1ULL << 40, 5, 6};
  profile.processes[1].run = 1;
  profile.heap = {{4'000, 1ULL << 33, 1, 1, 0, 8192, 3, 2, true}, {5'000, 0, 0, 2, kNone, 1, 0, -1}};
  profile.resident = {{3'000, 1, 1ULL << 34}};
  return profile;
}

Descriptor new_file(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
}

// A file of three flushes of one sample each, and the offset at which each ends.
struct FlushedFile {
  std::string bytes;
  std::vector<size_t> ends;

  size_t samples_before(size_t offset) const {
    return std::upper_bound(ends.begin(), ends.end(), offset) - ends.begin();
  }
};

FlushedFile flushed_file() {
  const test::TempFolder folder;
  FlushedFile file;
  ProfileWriter writer(new_file(folder / "p"));
  for (uint32_t id = 0; id < 3; ++id) {
    writer.append(Sample{1'000, 1'000, 0, writer.append(StackNode{id == 0 ? kNone : id - 1, id})});
    writer.flush();
    file.ends.push_back(test::read_text(folder / "p").size());
    writer.put(id, Function{.name = "f"});
    writer.put(id, Location{.frames = {{id}}});
  }
  writer.finish();
  file.bytes = test::read_text(folder / "p");
  return file;
}

Profile parse_chunk(const Chunk& chunk) {
  return parse_profile(file_header() + frame_chunk(encode_chunk(chunk)), "x");
}

}  // namespace

TEST_CASE("every field survives a round trip") {
  const test::TempFolder folder;
  write_profile(profile_with_every_field(), folder / "p");
  CHECK(read_profile(folder / "p") == profile_with_every_field());
}

TEST_CASE("a file of version 1 stays readable") {
  CHECK(read_profile(test::source_path("tests/profile/version1.prof")) == first_release_profile());
}

TEST_CASE("a file of version 1 with a heap stays readable") {
  const Profile profile = read_profile(test::source_path("tests/profile/version1_heap.prof"));
  CHECK(profile.metrics == recorded_metrics({.heap_interval = 4096}));
  CHECK(profile.summary.heap_interval == 4096);
  CHECK(profile.processes.at(0).ending == Ending::killed);
  CHECK(profile.processes[0].memory == MemoryUse{9'000'000, 700, 2});
  CHECK(profile.resident == std::vector<ResidentMemory>{{1'000'000, 0, 8'000'000}});
  CHECK(profile.heap == std::vector<HeapChange>{{1'000'000, 1000, 0, 1, kNone, 4096, 3, 3, true},
                                                {2'000'000, 1000, 0, 1, kNone, 4096, 0, -1}});
}

TEST_CASE("a very regular profile of many chunks survives a round trip") {
  const test::TempFolder folder;
  const Profile profile = ProfileBuilder().stack(std::vector<std::string>(120'000, "f"), 300'000).build();
  write_profile(profile, folder / "p");
  CHECK(read_profile(folder / "p") == profile);
}

TEST_CASE("a file cut at any byte opens up to its last whole chunk") {
  const FlushedFile file = flushed_file();
  CHECK(parse_profile(file.bytes, "x").summary.warnings.empty());
  for (size_t size = kFileHeaderBytes; size < file.bytes.size(); ++size) {
    CAPTURE(size);
    const Profile profile = parse_profile(file.bytes.substr(0, size), "x");
    REQUIRE(profile.samples.size() == file.samples_before(size));
    REQUIRE(!profile.summary.finished);
    REQUIRE_THAT(profile.summary.warnings.at(0), Contains("x is incomplete"));
    // The last chunk's location had not been named yet.
    if (!profile.samples.empty())
      REQUIRE(physical_function(profile, profile.samples.back().stack).name == "[unknown]");
  }
}

TEST_CASE("damage to any byte loses only the chunks from there on") {
  const FlushedFile file = flushed_file();
  for (size_t offset = kFileHeaderBytes; offset < file.bytes.size(); ++offset) {
    CAPTURE(offset);
    std::string bytes = file.bytes;
    bytes[offset] ^= 4;
    const Profile profile = parse_profile(bytes, "x");
    REQUIRE(profile.samples.size() == file.samples_before(offset));
    REQUIRE(!profile.summary.finished);
  }
}

TEST_CASE("other files and newer versions are refused by name") {
  std::string newer = file_header();
  newer[8] = 2;
  CHECK_THROWS_WITH(parse_profile(newer, "x"), Contains("x is a profile of version 2, newer"));
  CHECK_THROWS_WITH(parse_profile("#!/bin/sh\necho hello\n", "x"), "x is not a profile");
  CHECK_THROWS_WITH(parse_profile("", "x"), "x is not a profile: it is empty");
  CHECK_THROWS_WITH(parse_profile(newer.substr(0, 9), "x"), Contains("ends within the header"));
}

TEST_CASE("unknown fields are skipped") {
  const std::string unknown = "\xa2\x06\x03new\x78\x01";  // field 100 holds a string, and field 15 a number
  const Profile profile =
      parse_profile(file_header() + frame_chunk(unknown + encode_chunk({.finished = true})), "x");
  CHECK(profile.summary.finished);
}

TEST_CASE("metrics and kinds of a later release are skipped, and the rest is read") {
  const Profile profile = parse_chunk({
      .metrics = {{0, {"energy", "", static_cast<Unit>(9)}},
                  {1, time_metrics(false)[0]},
                  {2, {"faults", "", Unit::count}}},
      .modules = {{0, {"m", "", static_cast<ModuleKind>(9)}}},
      .functions = {{0, {.name = "f", .kind = static_cast<FrameKind>(9), .marker = static_cast<Marker>(99)}}},
      .samples = {{.value = 1'000, .metric = 0},
                  {.value = 2'000, .metric = 1},
                  {.value = 3'000, .state = static_cast<SampleState>(9), .metric = 1},
                  {.value = 4, .state = SampleState::none, .metric = 2},
                  {.value = 5'000, .metric = 7}},
      .finished = true,
  });
  CHECK(profile.summary.finished);
  CHECK(profile.summary.warnings ==
        std::vector<std::string>{"left out 3 samples of a kind that needs a newer prof"});
  REQUIRE(profile.samples.size() == 2);
  CHECK(profile.metrics.at(profile.samples[0].metric).name == "cpu");
  CHECK(profile.metrics.at(profile.samples[1].metric).name == "faults");
  CHECK(total_value(profile.samples) == 2'004);
  CHECK(profile.modules.at(0).path == "m");
  CHECK(profile.functions.at(0) == Function{.name = "f"});
}

TEST_CASE("ids that a small file cannot hold count as damage") {
  CHECK_THAT(parse_chunk({.stacks = {{kNone, 4'000'000'000}}}).summary.warnings.at(0),
             Contains("more than a file"));
  CHECK_THAT(parse_chunk({.samples = {{.stack = 5}}}).summary.warnings.at(0),
             Contains("stack is not defined"));
  CHECK_THAT(parse_chunk({.stacks = {{7, 0}}}).summary.warnings.at(0), Contains("parent is not defined"));
}

TEST_CASE("the reader orders samples, takes a row's last definition and breaks cycles") {
  const Profile profile =
      parse_chunk({.processes = {{0, {.parent = 1}}, {1, {.parent = 0}}},
                   .threads = {{0, {.name = "old"}}, {0, {.name = "new"}}},
                   .samples = {{.time_ns = 2'000, .thread = 0}, {.time_ns = 1'000, .thread = 0}}});
  CHECK(profile.samples.at(0).time_ns == 1'000);
  CHECK(profile.threads.at(0).name == "new");
  CHECK(profile.processes.at(1).parent == kNone);
}

TEST_CASE("threads may write and flush at once") {
  const test::TempFolder folder;
  ProfileWriter writer(new_file(folder / "p"));
  std::vector<std::jthread> threads;
  for (ThreadId id = 0; id < 4; ++id) {
    threads.emplace_back([&writer, id] {
      for (int i = 0; i < 2000; ++i) {
        writer.append(Sample{.thread = id, .stack = writer.append(StackNode{kNone, id})});
        if (i % 50 == 0) writer.flush();
      }
    });
  }
  threads.clear();
  writer.finish();
  const Profile profile = read_profile(folder / "p");
  CHECK(std::count_if(profile.samples.begin(), profile.samples.end(), [&](const Sample& sample) {
          return profile.stacks[sample.stack].location == sample.thread;
        }) == 8000);
}

TEST_CASE("a full disk is remembered, not thrown") {
  ProfileWriter writer(Descriptor(open("/dev/full", O_WRONLY)));
  writer.append(Sample{});
  writer.flush();
  writer.finish();
  CHECK(writer.error() == "No space left on device");
}

}  // namespace prof
