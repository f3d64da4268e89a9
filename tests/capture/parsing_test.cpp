#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "collector/capture/drain_pace.h"
#include "tests/capture/exercises.h"
#include "tests/capture/mock_program.h"

namespace prof::test {

using namespace capture;

namespace {

// Mostly zeros and small numbers when `sparse`, as the fields of a record that passes its checks are.
std::vector<uint8_t> random_bytes(std::mt19937& random, size_t size, bool sparse) {
  std::vector<uint8_t> bytes(size);
  for (uint8_t& byte : bytes) {
    if (!sparse || random() % 16 == 0) byte = static_cast<uint8_t>(random() % (sparse ? 4 : 256));
  }
  return bytes;
}

TEST_CASE("a ring delivers every record whole and in order") {
  std::mt19937 random(1);
  size_t records = 0;
  for (int round = 0; round < 200; ++round)
    records += RingExercise().run(random_bytes(random, 3000, false), false);
  CHECK(records > 50'000);
}

TEST_CASE("neither end leaves a ring whose cursors and data are overwritten") {
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round)
    REQUIRE_NOTHROW(RingExercise().run(random_bytes(random, 150, false), true));
}

TEST_CASE("a ring's ends agree while they run at once") {
  constexpr uint64_t kRecords = 20'000;
  std::vector<uint64_t> words(8192);
  shared::RingCursors cursors{};
  char* data = reinterpret_cast<char*>(words.data());
  std::jthread producer([&](const std::stop_token& stop) {
    shared::RingWriter writer(&cursors, data, words.size() * 8);
    for (uint64_t serial = 0; serial < kRecords && !stop.stop_requested();) {
      const uint64_t count = 2 + serial % 37;
      const shared::RingWriter::Space space = writer.reserve(count * 8);
      if (space.size < count * 8) continue;
      std::fill_n(reinterpret_cast<uint64_t*>(space.data), count, serial++);
      writer.commit(1, count * 8);
    }
  });
  BoundedReader reader(cursors, data, words.size() * 8);
  uint64_t expected = 0;
  bool intact = true;
  while (expected < kRecords && intact && !reader.damaged()) {
    reader.mark();
    while (const BoundedReader::Record* record = reader.next()) {
      const auto* body = reinterpret_cast<const uint64_t*>(record->data);
      intact = intact && record->size == (2 + expected % 37) * 8 && body[record->size / 8 - 1] == expected;
      ++expected;
    }
  }
  CHECK(intact);
  CHECK(expected == kRecords);
}

TEST_CASE("a ring that is written to during every paced drain keeps to its first pages") {
  constexpr uint64_t kRecordBytes = 1024;
  std::vector<uint64_t> words(1 << 19);
  shared::RingCursors cursors{};
  char* data = reinterpret_cast<char*>(words.data());
  shared::RingWriter writer(&cursors, data, words.size() * 8);
  BoundedReader reader(cursors, data, words.size() * 8);
  const auto write = [&](int count) {
    for (int i = 0; i < count; ++i) {
      REQUIRE(writer.reserve(kRecordBytes).size >= kRecordBytes);
      writer.commit(1, kRecordBytes);
    }
  };
  DrainPace pace(100'000);
  for (int drain = 0; drain < 200; ++drain) {
    const bool paced = pace.interval_ns() != 0;
    write(paced ? 50 : 0);
    reader.mark();
    write(paced ? 2 : 0);
    while (reader.next() != nullptr) continue;
    pace.note_drain(drain, {.samples = 1, .drifting = reader.is_drifting()});
  }
  CHECK(reader.touched_bytes() < 256 * kRecordBytes);
}

TEST_CASE("rings that never empty cannot keep the collector from resting") {
  DrainPace pace(100'000);
  int rests = 0;
  for (int drain = 0; drain < 30; ++drain) {
    pace.note_drain(drain, {.samples = 1, .drifting = true});
    if (pace.interval_ns() != 0) ++rests;
  }
  CHECK(rests >= 10);
}

TEST_CASE("any bytes are survived as a record") {
  std::mt19937 random(3);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    accepted += exercise_record(random_bytes(random, random() % 1500, round % 4 != 0));
  }
  CHECK(accepted > 3000);
}

TEST_CASE("a sample that claims more than its record holds is refused") {
  const auto parses = [](const shared::SampleRecord& fixed) {
    const std::string bytes = bytes_of(fixed) + stack_block(0, 0);
    return parse_sample({1, static_cast<uint32_t>(bytes.size()), bytes.data()}).has_value();
  };
  CHECK(parses({.block_count = 1}));
  CHECK_FALSE(parses({.block_count = 2}));
  CHECK_FALSE(parses({.foreign_bytes = 8, .block_count = 1}));
  CHECK_FALSE(parses({.foreign_bytes = UINT32_MAX}));
  CHECK_FALSE(parses({.foreign_bytes = 8}));
  CHECK_FALSE(parses({.label_count = 1U << 25}));
  CHECK_FALSE(parses({.cpu_ns = INT64_MIN}));
}

TEST_CASE("a sample's foreign stacks lie within it, before or after its blocks") {
  const bool blocks_first = GENERATE(false, true);
  const auto count_stacks = [&](shared::ForeignStack second) -> size_t {
    const std::string stacks =
        bytes_of(shared::ForeignStack{4096, 8}) + "12345678" + bytes_of(second) + "12345678";
    shared::SampleRecord fixed{.block_count = 1};
    (blocks_first ? fixed.linked_bytes : fixed.foreign_bytes) = static_cast<uint32_t>(stacks.size());
    const std::string block = stack_block(0, 0);
    const std::string bytes = bytes_of(fixed) + (blocks_first ? block + stacks : stacks + block);
    const auto sample = parse_sample({1, static_cast<uint32_t>(bytes.size()), bytes.data()});
    return sample ? sample->foreign_stacks.size() : 0;
  };
  CHECK(count_stacks({8192, 8}) == 2);
  CHECK(count_stacks({8192, 16}) == 0);
  CHECK(count_stacks({UINT64_MAX, 8}) == 0);
}

TEST_CASE("a stack image equals the stack, and knows how much of it is unchanged") {
  constexpr uint64_t kTop = 1 << 20;
  std::mt19937 random(4);
  StackImage image(kTop);
  image.take_unchanged_from();
  std::string stack(kTop, '\0');
  for (uint64_t round = 1; round < 300; ++round) {
    const uint64_t low = kTop - (1 + random() % round) * shared::kBlockBytes;
    const uint64_t high = std::min(kTop, low + (1 + random() % 4) * shared::kBlockBytes);
    std::string blocks;
    for (uint64_t address = high; address > low;) {
      address -= shared::kBlockBytes;
      const auto fill = static_cast<char>(random());
      stack.replace(address, shared::kBlockBytes, shared::kBlockBytes, fill);
      blocks += stack_block(address, fill);
    }
    REQUIRE(image.apply(std::as_bytes(std::span(blocks))));
    REQUIRE(image.take_unchanged_from() == high);
    const auto copy = image.bytes_from(low);
    REQUIRE(copy.size() == kTop - low);
    REQUIRE(std::memcmp(copy.data(), &stack[low], copy.size()) == 0);
  }
}

TEST_CASE("a stack image refuses a block outside the stack") {
  constexpr uint64_t kTop = uint64_t{1} << 40;
  for (const uint64_t address :
       {kTop, kTop - 8, kTop - shared::kMaxStackBytes - 512, uint64_t{0}, UINT64_MAX}) {
    const std::string block = stack_block(address, 1);
    CHECK_FALSE(StackImage(kTop).apply(std::as_bytes(std::span(block))));
  }
}

TEST_CASE("maps give the wanted entries, and lines that are not understood are skipped") {
  const std::string text =
      "1000-3000 r-xp 00002000 fe:00 42      /opt/a b.so (deleted)\n"
      "3000-4000 rw-p 00000000 fe:00 42      /opt/data\n"
      "not a line of maps\n"
      "4000-5000 rwxp 00000000 00:00 0 \n"
      "5000-6000 r--p 00000000 fe:00 43      /tmp/jit-7.dump\n"
      "7000-8000 rw-s 00000000 00:01 99      /memfd:prof-0 (deleted)\n";
  const std::vector<MapsEntry> maps =
      parse_maps(text, [](const MapsEntry& entry) { return entry.path != "/opt/data"; });
  REQUIRE(maps.size() == 4);
  CHECK(maps[0].path == "/opt/a b.so");
  CHECK(maps[0].deleted);
  CHECK(maps[0].executable);
  CHECK(maps[0].file_offset == 0x2000);
  CHECK_FALSE(maps[0].is_memfd(42));
  CHECK(maps[1].inode == 0);
  CHECK_FALSE(maps[1].deleted);
  CHECK_FALSE(maps[2].executable);
  CHECK(maps[3].is_memfd(99));
  CHECK_FALSE(maps[3].is_memfd(42));
  for (size_t size = 0; size < text.size(); ++size) REQUIRE_NOTHROW(exercise_maps(text.substr(0, size)));
}

}  // namespace
}  // namespace prof::test
