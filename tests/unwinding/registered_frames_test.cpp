#include "collector/unwinding/generated/registered_frames.h"

#include <catch2/catch.hpp>

namespace prof::test {
namespace {

// A table of a megabyte, for 16 bytes of code.
std::shared_ptr<unwinding::FrameTable> large_table_for(uint64_t address) {
  using namespace std::string_view_literals;
  const auto bytes_of = [](auto value) { return std::string(reinterpret_cast<char*>(&value), sizeof value); };
  std::string entries = bytes_of(12) + bytes_of(0) + std::string("\1\0\1\x78\x10\0\0\0"sv);
  entries += bytes_of(20) + bytes_of(20) + bytes_of(address) + bytes_of(uint64_t{16});
  entries.resize(1 << 20);
  return unwinding::FrameTable::of_eh_frame(entries, 0x1000);
}

}  // namespace

TEST_CASE("a jitdump's unused frame tables make room for new ones") {
  unwinding::RegisteredFrames frames;
  constexpr uint64_t kRegistered = 0x100;
  constexpr uint64_t kHot = 0x200;
  constexpr uint64_t kCold = 0x300;
  frames.add(large_table_for(kRegistered), 1, 0);
  frames.add(large_table_for(kHot), 0, 0);
  for (uint64_t address = kCold; address < kCold + uint64_t{70} * 16; address += 16) {
    frames.add(large_table_for(address), 0, 1);
    REQUIRE(frames.find(address, 2) != nullptr);
    REQUIRE(frames.find(kHot, 2) != nullptr);
  }
  CHECK(frames.find(kCold, 2) == nullptr);
  CHECK(frames.find(kRegistered, 2) != nullptr);
}

}  // namespace prof::test
