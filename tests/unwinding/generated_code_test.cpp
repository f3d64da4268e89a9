// Generated code and chains of stacks, under `prof record`.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "collector/unwinding/generated/code_copy.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"
#include "tests/unwinding/tracee.h"

namespace prof::test {
namespace {

#if defined(__x86_64__)
FoldedStacks record_registered(const Recording& recording, const std::string& way) {
  const std::string program = build_target(recording.folder(), "x86_64/registered.c", {"-shared-libgcc"});
  output_of(recording.record({.arguments = {program, way}, .directory = recording.folder().path()}));
  return recording.folded();
}

TEST_CASE("generated code is unwound by the information that was given for it at the time") {
  const std::string way = GENERATE("libgcc", "jitdump", "gdb");
  const FoldedStacks folded = record_registered(Recording(), way);
  CAPTURE(way, folded);
  REQUIRE(folded.seconds("callback") > 0.1);
  CHECK(folded.seconds("_start;main;run_query;callback") == folded.seconds("callback"));
  CHECK_FALSE(folded.has("[gap];callback"));
}

TEST_CASE("callers beyond generated code follow a gap, and such stacks are counted apart") {
  const Recording recording;
  const FoldedStacks folded = record_registered(recording, "none");
  const auto info = nlohmann::json::parse(recording.info().json);
  CAPTURE(folded, info);
  REQUIRE(folded.seconds("callback") > 0.1);
  CHECK(folded.seconds("_start;main;run_query;[gap];callback") == folded.seconds("callback"));
  CHECK(info.at("stacks_with_gap") > 0.8);
  CHECK(info.at("complete_stacks") < 0.2);
  CHECK(info.at("truncated").empty());
  CHECK(info.at("counters").at("stacks with a gap: generated code without a frame pointer") > 10);
}

TEST_CASE("a library that brings libgcc_s with it can register frames, and be loaded again") {
  const Recording recording;
  const std::string library = recording.folder().copy(
      build_target(recording.folder(), "x86_64/registered.c", {"-shared-libgcc", "-shared", "-fPIC"}),
      "libquery.so");
  const std::string loader = build_target(recording.folder(), "loader.c", {});
  output_of(recording.record({.arguments = {loader, library, "libgcc"}}));
  const FoldedStacks folded = recording.folded();
  CAPTURE(folded);
  REQUIRE(folded.seconds("callback") > 0.2);
  CHECK_FALSE(folded.has("[gap];callback"));
}

TEST_CASE("gcc's split stacks are followed from segment to segment") {
  if (!is_installed("ld.gold")) return skip("gold is not installed");
  const Recording recording;
  const std::string program =
      build_target(recording.folder(), "split_stack.c", {"-fsplit-stack", "-fuse-ld=gold"});
  output_of(recording.record({.arguments = {program}}));
  const FoldedStacks folded = recording.folded();
  CAPTURE(folded);
  REQUIRE(folded.has("descend;__morestack;descend;__morestack;descend;spin"));
  CHECK(folded.seconds("_start;main;descend;spin") == folded.seconds("spin"));
  CHECK(recording.info().lost_samples == 0);
}

TEST_CASE(
    "code that was replaced around the time of a sample gives no rule, and code that has gone keeps its") {
  std::string page(shared::kMinPageBytes, '\0');
  const auto generate = [&](char frame_bytes, char filler) {
    page.replace(64, 21,
                 std::string(16, filler) + "\x48\x83\xc4" + frame_bytes + "\xc3");  // add $n,%rsp; ret
  };
  unwinding::CodeReader read = [&](RuntimeAddress address, std::span<std::byte> out) {
    return address.value == page.size() ? page.copy(reinterpret_cast<char*>(out.data()), out.size()) : 0;
  };
  unwinding::CodeCopy code;
  const auto next_frame_size = [&] {
    code.expire();
    return code.rule_at(page.size() + 64, true, read).cfa_offset;
  };
  CHECK(next_frame_size() == 0);
  generate(8, '\x90');
  CHECK(next_frame_size() == 16);
  generate(24, '\xf8');
  CHECK(next_frame_size() == 0);
  CHECK(next_frame_size() == 32);
  read = {};
  CHECK(next_frame_size() == 32);
}
#endif

}  // namespace
}  // namespace prof::test
