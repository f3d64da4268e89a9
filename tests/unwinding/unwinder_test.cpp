#include <catch2/catch.hpp>

#include <random>

#include "collector/unwinding/dwarf_expression.h"
#include "collector/unwinding/unwind_checker.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/skip.h"
#include "tests/unwinding/hostile_input.h"
#include "tests/unwinding/tracee.h"

namespace prof::test {

using namespace unwinding;

namespace {

std::string layout_of(const AddressSpace& space) {
  std::string text;
  for (const CodeMapping& mapping : space.mappings()) {
    text += std::to_string(mapping.start.value) + "-" + std::to_string(mapping.end.value) + ":" +
            std::to_string(mapping.tag) + " ";
  }
  return text;
}

CallStack unwind_once(const AddressSpace& space, const Snapshot& snapshot,
                      const UnwindOptions& options = {}) {
  CallStack stack;
  Unwinder().unwind(space, snapshot, options, stack);
  return stack;
}

// A stack of three frames of generated code, linked by frame pointers, below a word that ends the chain.
struct FramePointerChain {
  static constexpr uint64_t kBase = 0x70000;
  std::vector<uint64_t> words{0, 0, kBase + 32, 0x5100, kBase + 48, 0x9200, 0, 0};
  AddressSpace space;

  FramePointerChain() {
    space.add({.start = {0x5000}, .end = {0x6000}, .tag = 1, .kind = CodeKind::generated});
    space.add({.start = {0x9000}, .end = {0xa000}, .tag = 2, .kind = CodeKind::generated});
  }

  Snapshot snapshot() const {
    Snapshot result{.registers = Registers::from_sp_and_pc(kBase, 0x5010),
                    .stack = {{kBase}, std::as_bytes(std::span(words))}};
    result.registers.set(kFramePointer, kBase + 16);
    return result;
  }
};

TEST_CASE("a mapping replaces what it overlaps, and a copy of the space is left alone") {
  AddressSpace space;
  space.add({.start = {100}, .end = {200}, .tag = 1});
  space.add({.start = {300}, .end = {400}, .tag = 2});
  const AddressSpace forked = space;
  space.add({.start = {300}, .end = {400}, .tag = 2});
  space.remove({200}, {300});
  CHECK(space.version() == forked.version());

  space.add({.start = {150}, .end = {350}, .tag = 3});
  space.remove({360}, {370});
  CHECK(layout_of(space) == "100-150:1 150-350:3 350-360:2 370-400:2 ");
  CHECK(layout_of(forked) == "100-200:1 300-400:2 ");
  CHECK(space.version() != forked.version());
  CHECK(space.find({150})->tag == 3);
  CHECK(space.find({360}) == nullptr);
  CHECK(space.find({400}) == nullptr);
}

TEST_CASE("frame pointers are followed as far as they hold, and the stack is then truncated") {
  FramePointerChain chain;
  CallStack stack = unwind_once(chain.space, chain.snapshot());
  CHECK(stack.frames == std::vector<UnwoundFrame>{{0x91ff, CodeKind::generated, 2},
                                                  {0x50ff, CodeKind::generated, 1},
                                                  {0x5010, CodeKind::generated, 1}});
  CHECK(stack.truncation == Truncation::no_frame_pointer);

  chain.words[2] = GENERATE(FramePointerChain::kBase + 16, FramePointerChain::kBase + 33, uint64_t{1} << 40);
  stack = unwind_once(chain.space, chain.snapshot());
  CHECK(stack.frames.size() == 2);
  CHECK(stack.truncation == Truncation::no_frame_pointer);
}

TEST_CASE("an address in no mapping is reported, and stepped through only on request") {
  FramePointerChain chain;
  chain.words[3] = 0x7100;
  CallStack stack = unwind_once(chain.space, chain.snapshot());
  CHECK(stack.truncation == Truncation::unmapped_code);
  CHECK(stack.unmapped_address.value == 0x70ff);
  CHECK(stack.frames.size() == 1);

  stack = unwind_once(chain.space, chain.snapshot(), {.step_through_unmapped = true});
  CHECK(stack.frames == std::vector<UnwoundFrame>{{0x91ff, CodeKind::generated, 2},
                                                  {0x70ff, CodeKind::unmapped},
                                                  {0x5010, CodeKind::generated, 1}});
}

TEST_CASE("a module gives the build id of its file, and other files give no module") {
  const TempFolder folder;
  const auto open_module = [](const std::string& path) {
    return UnwindModule::open(Descriptor(open(path.c_str(), O_RDONLY)));
  };
  CHECK(open_module(build_target(folder, "deep.c", {"-Wl,--build-id=0x0123abcdef"}))->build_id() ==
        "0123abcdef");
  CHECK(open_module(folder.write("script", "#!/bin/sh\n")) == nullptr);
  CHECK(open_module(folder.path()) == nullptr);
  CHECK(open_module(folder / "missing") == nullptr);
}

TEST_CASE("a stack of 8 MB is unwound whole, once, and a cut copy of it is marked") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  constexpr size_t kDepth = 500000;
  const TempFolder folder;
  Tracee tracee({build_target(folder, "deep.c", {}), std::to_string(kDepth)});
  tracee.run_to_trap();
  const AddressSpace& space = tracee.image().space();
  Unwinder unwinder;
  CallStack stack;
  Snapshot snapshot = tracee.snapshot();
  unwinder.unwind(space, snapshot, {}, stack);
  CHECK(stack.truncation == Truncation::none);
  const std::vector<UnwoundFrame> frames = stack.frames;
  CHECK(static_cast<size_t>(std::ranges::count(frames, frames.at(kDepth / 2))) == kDepth);

  snapshot.unchanged_from = {snapshot.registers.sp() + 1024};
  unwinder.unwind(space, snapshot, {}, stack);
  CHECK((stack.frames == frames));
  CHECK(stack.walked < 100);
  CHECK(stack.reused == frames.size());

  snapshot.stack.bytes = snapshot.stack.bytes.first(65536);
  unwinder.unwind(space, snapshot, {}, stack);
  CHECK(stack.truncation == Truncation::stack_not_copied);
  CHECK(stack.reused == 0);
}

TEST_CASE("a null return address ends a coroutine's stack, but not the thread's own") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  const TempFolder folder;
  Tracee tracee({build_target(folder, "other_stacks.c", {}), "bare"});
  tracee.run_to_trap();
  Snapshot snapshot = tracee.snapshot();
  CHECK(unwind_once(tracee.image().space(), snapshot).truncation == Truncation::none);
  snapshot.stack = std::exchange(snapshot.foreign_stacks, {}).at(0);
  CHECK(unwind_once(tracee.image().space(), snapshot).truncation == Truncation::implausible_frame);
}

TEST_CASE("a file that is emptied while open truncates the stack and does no more harm") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  const TempFolder folder;
  const std::string program = build_target(folder, "deep.c", {});
  Tracee tracee({program, "3"});
  tracee.run_to_trap();
  const std::string copy = folder.copy(program, "copy");
  AddressSpace space = tracee.image().space();
  CodeMapping mapping = space.mappings()[0];
  REQUIRE(tracee.image().path_of(mapping.tag) == program);
  mapping.module = UnwindModule::open(Descriptor(open(copy.c_str(), O_RDONLY)));
  space.add(mapping);
  REQUIRE(truncate(copy.c_str(), 0) == 0);
  CHECK(unwind_once(space, tracee.snapshot()).truncation != Truncation::none);
}

TEST_CASE("the checker confirms a right stack and catches a wrong one") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  const TempFolder folder;
  Tracee tracee({build_target(folder, "deep.c", {}), "5"});
  tracee.run_to_trap();
  const Snapshot snapshot = tracee.snapshot();
  CallStack stack = unwind_once(tracee.image().space(), snapshot);
  UnwindChecker checker([&](uint32_t tag) { return tracee.image().path_of(tag); });
  checker.check(tracee.image().space(), snapshot, stack);
  CHECK(checker.report().agreed == 1);

  const size_t lost = GENERATE(0, 3);  // the root, or main
  stack.checkpoints.erase(stack.checkpoints.begin() + static_cast<ptrdiff_t>(lost));
  checker.check(tracee.image().space(), snapshot, stack);
  CHECK(checker.report().agreed == 1);
  CHECK(checker.report().suspect == 1);
  CHECK_THAT(checker.report().lines().at(1), Catch::Contains("SUSPECT: libdwfl"));
}

TEST_CASE("malformed DWARF expressions yield nothing") {
  const Snapshot snapshot;
  FrameState state{&snapshot, Registers::from_sp_and_pc(100, 11)};
  constexpr uint8_t kLiteral = 0x30;
  constexpr uint8_t kPlus = 0x22;
  constexpr uint8_t kFromSp = 0x70 + kStackPointer;
  constexpr uint8_t kFromFramePointer = 0x70 + kFramePointer;
  constexpr uint8_t kLoad = 0x06;
  CHECK(evaluate({{kFromSp, 8}, {kLiteral + 3}, {kPlus}}, state, 0) == 111U);
  CHECK_FALSE(evaluate({{kLiteral}, {kPlus}}, state, 0));
  CHECK_FALSE(evaluate({{kFromFramePointer}}, state, 0));
  CHECK_FALSE(evaluate({{kFromSp}, {kLoad}}, state, 0));
  CHECK_FALSE(evaluate(DwarfExpression(100, {kLiteral}), state, 0));
}

TEST_CASE("damaged files and random stacks are survived") {
  const TempFolder folder;
  const std::string intact =
      read_text(build_target(folder, "ordinary.c", {"-s", "-Wl,-z,noseparate-code,-z,norelro"}));
  std::mt19937 random(1);
  size_t frames = 0;
  constexpr size_t kFiles = 300;
  for (size_t round = 0; round < kFiles; ++round) {
    std::string damaged = intact;
    for (size_t count = round % 60; count > 0; --count)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    damaged.resize(damaged.size() - round % 7 * round);
    frames += unwind_through_bytes(std::as_bytes(std::span(damaged)));
  }
  CHECK(frames > kFiles * 24);  // some walks got past their leaf
}

}  // namespace
}  // namespace prof::test
