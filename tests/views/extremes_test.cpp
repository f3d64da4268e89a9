#include <catch2/catch.hpp>
#include <random>

#include "tests/profile/profile_builder.h"
#include "tests/support/files.h"
#include "tests/views/every_output.h"

namespace prof {

using namespace views;

TEST_CASE("every output copes with 150,000 frames") {
  std::vector<std::string> names = {"main"};
  for (int i = 0; i < 75'000; ++i) names.insert(names.end(), {"ping", "pong"});
  const Profile profile = ProfileBuilder().stack(names, 100).build();
  StringOutput out;
  test::write_every_output(profile, out);
  for (const char* text :
       {"... 149,960 more frames", "Only the outermost 999 frames", "ping;pong 100000\n"}) {
    CAPTURE(text);
    CHECK(out.text().find(text) != std::string::npos);
  }
}

TEST_CASE("formats that spell out every stack refuse a billion frames") {
  Profile profile = ProfileBuilder().stack(std::vector<std::string>(50'000, "f")).build();
  for (StackId stack = 0; stack < profile.stacks.size(); ++stack)
    profile.samples.push_back({0, 1'000, 0, stack});
  StringOutput out;
  for (const auto write : {write_folded, write_pprof, write_speedscope}) {
    CHECK_THROWS_WITH(write(profile, {}, out), Catch::Contains("1,250,025,000 frames"));
  }
}

TEST_CASE("every output copes with a profile of nothing") {
  StringOutput out;
  test::write_every_output({}, out);
  CHECK_THAT(out.text(), Catch::Contains("warning: no samples") && Catch::Contains("all (0 us, 0.0%)"));
}

TEST_CASE("every output copes with a chunk whose bytes were changed at random") {
  const std::string file = test::read_text(test::source_path("tests/profile/version1.prof"));
  std::string_view frames = std::string_view(file).substr(kFileHeaderBytes);
  const std::string original = take_framed_chunk(frames).value();
  std::mt19937 random(1);
  int whole = 0;
  int damaged = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string message = original;
    for (int edit = 0; edit <= round % 3; ++edit)
      message[random() % message.size()] ^= static_cast<char>(1 << random() % 8);
    const Profile profile = test::profile_of_message(message);
    ++(profile.summary.finished ? whole : damaged);
    StringOutput out;
    test::write_every_output(profile, out);
  }
  CHECK(whole > 100);
  CHECK(damaged > 100);
}

}  // namespace prof
