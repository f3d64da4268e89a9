#include "collector/interpreters/placement.h"

#include <catch2/catch.hpp>

#include "tests/recording/toy_runtime.h"

namespace prof::test {
namespace {

// `native` has a letter for each frame, outermost first: L for the loop, I for the rest of the interpreter, X
// for another file, and J for generated code. It begins with ~ if it is truncated, and has _ for a gap.
// `interpreted` has a lower-case letter for each frame, ? for an unread one and - for an empty run. A run
// begins with |, or with the index of the native frame that holds its anchor, or with ^ if that was not
// unwound.
std::string placed(std::string_view native, std::string_view interpreted) {
  constexpr uint64_t kTop = 1000;
  unwinding::CallStack calls;
  std::string letters;
  for (const char letter : native) {
    if (letter == '~' || letter == '_') {
      calls.truncation = unwinding::Truncation::no_unwind_rule;
      calls.beyond_gap = letters.size();
      continue;
    }
    calls.checkpoints.push_back({.sp = kTop - 10 * letters.size()});
    calls.frames.push_back({letter == 'L' ? 1U : 2U,
                            letter == 'J' ? unwinding::CodeKind::generated : unwinding::CodeKind::file,
                            letter == 'X' ? 2U : 1U});
    letters += letter;
  }
  interpreters::InterpretedStacks stacks;
  interpreters::InterpretedFrame frame;
  for (const char letter : interpreted) {
    if (letter == '|' || letter == '^' || std::isdigit(letter) != 0) {
      frame = {.is_entry = true,
               .anchor = letter == '|'   ? 0
                         : letter == '^' ? 2 * kTop
                                         : kTop + 5 - uint64_t{10} * (letter - '0')};
      continue;
    }
    if (letter == '?') frame.cause = shared::Unread::half_built;
    if (std::islower(letter) != 0)
      frame.code =
          std::make_shared<interpreters::Code>(interpreters::Code{.name = {letter}, .bytecode_size = 1});
    stacks[0].frames.insert(stacks[0].frames.begin(), std::exchange(frame, {}));
  }
  interpreters::Placement placement;
  place_frames({std::make_shared<ToyInterpreter>()}, stacks, calls, letters.size(), placement);
  for (const size_t index : placement.stand_ins) letters[index] = '.';
  for (auto each = placement.frames.rbegin(); each != placement.frames.rend(); ++each)
    letters.insert(each->after, each->code ? each->code->name : "?");
  CHECK((placement.unread != shared::Unread::none) == (letters.find('?') != std::string::npos));
  return letters;
}

}  // namespace

TEST_CASE("runs go to the native frames that hold their anchors") {
  CHECK(placed("XLIXILI", "1ab5c") == "XLabIXILcI");
  CHECK(placed("XLIXIL", "1ab") == "XLabIXIL");
  CHECK(placed("XLILIL", "1a3-5c") == "XLaILILc");
  CHECK(placed("XLXLI", "3a") == "XLXLaI");
  CHECK(placed("~XILI", "^ab2c") == "abXILcI");
  CHECK(placed("XLILIL", "?a5c") == "XLIL?aILc");
}

TEST_CASE("runs without anchors go to the loops in order") {
  CHECK(placed("XLXLI", "|ab|c") == "XLabXLcI");
  CHECK(placed("XLXLIL", "|a|b") == "XLaXLbIL");
  CHECK(placed("XLXIX", "|a|b") == "XLaXIbX");
  CHECK(placed("~XLI", "|a|b") == "aXLbI");
  CHECK(placed("XLI_XL", "|a|b|c") == "XLaIbXLc");
  CHECK(placed("XLXLXL", "?a|b") == "XLXL?aXLb");
}

TEST_CASE("a loop whose frames were not read is marked") {
  CHECK(placed("XII", "") == "XII");
  CHECK(placed("XX", "?") == "XX");
  CHECK(placed("XLIL", "") == "XLIL?");
  CHECK(placed("XLXLI", "1a") == "XLaXL?I");
  CHECK(placed("XLILXL", "|a") == "XL?ILXLa");
  CHECK(placed("XLXL", "a|b") == "XL?aXLb");
}

TEST_CASE("generated code is left out only where the interpreter called it") {
  CHECK(placed("XLJJIXJ", "|a") == "XLa..IXJ");
  CHECK(placed("XIJ", "") == "XIJ");
}

}  // namespace prof::test
