#include "collector/unwinding/unwind_checker.h"

#include <fmt/format.h>

#include <algorithm>

namespace prof::unwinding {
namespace {

constexpr size_t kExamplesOfEachKind = 3;
// Each holds its own copy of the unwind tables. This covers the processes that run at once on most machines.
constexpr size_t kCheckedSpaces = 16;
// Enough to see that another walker goes further than we do, even if it then loops.
constexpr size_t kExtraFrames = 8;
constexpr std::array<const char*, 2> kWalkerNames{"libdwfl", "libunwind"};

constexpr const char* kOverruled = "where the instructions contradict the unwind information";

using Addresses = std::vector<uint64_t>;

struct Explanation {
  std::string text;
  bool suspect = false;
};

size_t shared_frames(const Addresses& first, const Addresses& second) {
  return static_cast<size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
}

// What it is about a frame that other walkers are known to handle differently, or null.
const char* peculiarity_of(const AddressSpace& space, uint64_t pc, bool interrupted) {
  const CodeMapping* mapping = space.find(RuntimeAddress{interrupted ? pc : pc - 1});
  if (mapping == nullptr || !mapping->module) return "in generated code";
  UnwindModule& module = *mapping->module;
  const FrameRule used = module.rule_at(ElfAddress{pc - mapping->bias}, interrupted);
  const FrameRule declared = module.cfi_rule_at(ElfAddress{(interrupted ? pc : pc - 1) - mapping->bias});
  if (used.kind == RuleKind::root && declared.kind != RuleKind::root)
    return "at a root that is not declared as one";
  if (declared.kind == RuleKind::none) return "in code without unwind information";
  if (used.kind != declared.kind || used.source != RuleSource::tables) {
    return kOverruled;
  }
  return nullptr;
}

// `theirs` differs from `ours`; `third` is the remaining walker's.
Explanation explain(const AddressSpace& space, const CallStack& stack, const Addresses& ours,
                    const Addresses& theirs, const Addresses& third) {
  const size_t shared = shared_frames(ours, theirs);
  const char* what = shared == theirs.size() ? "stops"
                     : shared == ours.size() ? "goes on"
                                             : "finds another caller";
  // Overruling the tables must not cost a stack on which both libraries agree.
  const WalkCheckpoint& last = stack.checkpoints[stack.beyond_gap];
  if (stack.truncation != Truncation::none && theirs == third && theirs.size() > ours.size() + 2 &&
      peculiarity_of(space, last.pc, last.interrupted) == kOverruled) {
    return {fmt::format("{} {}, and prof's stack is truncated", what, kOverruled), true};
  }
  // A wrong guess at one frame may show only later, through the registers that it spoiled.
  for (size_t index = shared; index-- > 0;) {
    const bool interrupted = stack.checkpoints[stack.checkpoints.size() - 1 - index].interrupted;
    if (const char* peculiarity = peculiarity_of(space, ours[index], interrupted)) {
      return {fmt::format("{} {}", what, peculiarity)};
    }
  }
  if (shared_frames(ours, third) > shared || third == ours) {
    return {fmt::format("{} where the other library agrees with prof", what)};
  }
  if (shared == theirs.size() && shared_frames(ours, third) == third.size()) {
    return {"stops, as does the other library, where prof follows the unwind information further"};
  }
  if (shared == ours.size() && stack.truncation != Truncation::none) {
    return {fmt::format("goes on where prof marks the stack as truncated ({})", describe(stack.truncation))};
  }
  return {fmt::format("{} for no known reason", what), true};
}

}  // namespace

const UnwindChecker::Walkers& UnwindChecker::walkers_for(const AddressSpace& space) {
  const auto found = std::ranges::find(recent_, space.version(), &Walkers::space_version);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    if (recent_.size() == kCheckedSpaces) recent_.pop_back();
    recent_.push_front({space.version(), {make_libdwfl_walker(space), make_libunwind_walker(space)}});
  }
  return recent_.front();
}

void UnwindChecker::add_example(UnwindDisagreement& kind, const AddressSpace& space, const Addresses& ours,
                                const Addresses& theirs) const {
  const size_t shared = shared_frames(ours, theirs);
  if (kind.examples.size() == kExamplesOfEachKind || shared == 0) return;
  const auto name = [&](const Addresses& frames, size_t index) -> std::string {
    if (index >= frames.size()) return "nothing";
    const CodeMapping* mapping = space.find(RuntimeAddress{frames[index]});
    if (mapping == nullptr) return fmt::format("{:#x}", frames[index]);
    const std::string code =
        mapping->kind == CodeKind::file ? name_of_tag_(mapping->tag) : "[generated code]";
    return fmt::format("{}+{:#x}", code, frames[index] - mapping->bias);
  };
  std::string example = fmt::format("after {} (frame {}) prof has {}, it has {}", name(ours, shared - 1),
                                    shared - 1, name(ours, shared), name(theirs, shared));
  if (std::ranges::count(kind.examples, example) == 0) kind.examples.push_back(std::move(example));
}

void UnwindChecker::check(const AddressSpace& space, const Snapshot& snapshot, const CallStack& ours) {
  Addresses our_frames;
  for (size_t index = ours.checkpoints.size(); index-- > ours.beyond_gap;)
    our_frames.push_back(ours.checkpoints[index].pc);
  const auto& walkers = walkers_for(space).each;
  std::array<Addresses, kWalkerNames.size()> theirs;
  for (size_t i = 0; i < theirs.size(); ++i) {
    if (walkers[i]) theirs[i] = walkers[i]->walk(snapshot, our_frames.size() + kExtraFrames);
  }

  bool confirmed = false;
  bool suspect = false;
  for (size_t i = 0; i < theirs.size(); ++i) {
    confirmed |= shared_frames(our_frames, theirs[i]) == our_frames.size();
    if (theirs[i] == our_frames) continue;
    const Explanation explanation = theirs[i].empty()
                                        ? Explanation{"could not be used"}
                                        : explain(space, ours, our_frames, theirs[i], theirs[1 - i]);
    UnwindDisagreement& kind = report_.disagreements[fmt::format("{} {}", kWalkerNames[i], explanation.text)];
    ++kind.samples;
    kind.suspect = explanation.suspect;
    suspect |= explanation.suspect;
    add_example(kind, space, our_frames, theirs[i]);
  }
  ++report_.samples;
  report_.agreed += theirs[0] == our_frames && theirs[1] == our_frames ? 1 : 0;
  report_.confirmed += confirmed ? 1 : 0;
  report_.suspect += suspect ? 1 : 0;
}

std::vector<std::string> UnwindCheckReport::lines() const {
  std::vector<std::string> result{fmt::format(
      "unwind check: {} samples, {} same in all three walkers, {} confirmed by at least one, {} suspect",
      samples, agreed, confirmed, suspect)};
  for (const auto& [explanation, kind] : disagreements) {
    result.push_back(fmt::format("  {}{}: {}", kind.suspect ? "SUSPECT: " : "", explanation, kind.samples));
    for (const std::string& example : kind.examples) result.push_back("    " + example);
  }
  return result;
}

}  // namespace prof::unwinding
