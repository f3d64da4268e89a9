#include "collector/recording/foreign_stack_guide.h"

#include <catch2/catch.hpp>

namespace prof::test {

TEST_CASE("links from a thread's own stack are sought only while they may exist") {
  const std::array<std::byte, 64> bytes{};
  const unwinding::Snapshot snapshot{.registers = unwinding::Registers::from_sp_and_pc(0x1010, 1),
                                     .stack = {{0x1000}, bytes}};
  const bool has_link = GENERATE(false, true);
  shared::ThreadSlot slot{};
  recording::ForeignStackGuide guide;
  guide.review(slot, snapshot,
               {.truncation = unwinding::Truncation::stack_not_copied, .lacked_address = {0x9000}});
  CHECK(slot.link_flags == shared::kLinksFromOwnStack);
  guide.review(slot, snapshot, {.checkpoints = {{.sp = has_link ? 0x9000U : 0x1020U}, {.sp = 0x1010}}});
  for (int sample = 0; sample < 1000; ++sample)
    guide.review(slot, snapshot, {.checkpoints = {{.sp = 0x1010}}});
  CHECK((slot.link_flags == shared::kLinksFromOwnStack) == has_link);
}

}  // namespace prof::test
