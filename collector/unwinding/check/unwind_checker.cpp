#include "collector/unwinding/unwind_checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <list>

#include "collector/unwinding/check/reference_walker.h"
#include "collector/unwinding/rule_table.h"

namespace prof {
namespace {

constexpr size_t kExamplesOfEachKind = 3;
// Each holds its own copy of the unwind tables. This covers the processes that run at once on most machines.
constexpr size_t kCheckedSpaces = 16;
// Enough to see that another walker goes further than we do, even if it then loops.
constexpr size_t kExtraFrames = 8;
constexpr std::array<const char*, 2> kWalkerNames{"libdwfl", "libunwind"};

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
  RuleTable& rules = mapping->module->rules();
  const FrameRule used = rules.at(ElfAddress{pc - mapping->bias}, interrupted);
  const FrameRule declared = rules.from_cfi(ElfAddress{(interrupted ? pc : pc - 1) - mapping->bias});
  if (used.kind == RuleKind::root && declared.kind != RuleKind::root)
    return "at a root that is not declared as one";
  if (declared.kind == RuleKind::none) return "in code without unwind information";
  if (used.kind != declared.kind || used.source != RuleSource::tables) {
    return "where the instructions contradict the unwind information";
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
  // A wrong guess at one frame may show only later, through the registers that it spoiled.
  for (size_t index = shared; index-- > 0;) {
    const bool interrupted = stack.checkpoints[ours.size() - 1 - index].interrupted;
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

struct UnwindChecker::State {
  struct Walkers {
    uint64_t space_version;
    std::array<std::unique_ptr<ReferenceWalker>, kWalkerNames.size()> each;
  };

  Walkers& walkers_for(const AddressSpace& space) {
    const auto found = std::ranges::find(recent, space.version(), &Walkers::space_version);
    if (found != recent.end()) {
      recent.splice(recent.begin(), recent, found);
    } else {
      if (recent.size() == kCheckedSpaces) recent.pop_back();
      recent.push_front({space.version(), {make_libdwfl_walker(space), make_libunwind_walker(space)}});
    }
    return recent.front();
  }

  std::string name(const AddressSpace& space, const Addresses& frames, size_t index) const {
    if (index >= frames.size()) return "nothing";
    const CodeMapping* mapping = space.find(RuntimeAddress{frames[index]});
    if (mapping == nullptr) return fmt::format("{:#x}", frames[index]);
    const std::string code = mapping->kind == CodeKind::file ? name_of_tag(mapping->tag) : "[generated code]";
    return fmt::format("{}+{:#x}", code, frames[index] - mapping->bias);
  }

  void add_example(UnwindDisagreement& kind, const AddressSpace& space, const Addresses& ours,
                   const Addresses& theirs) const {
    const size_t shared = shared_frames(ours, theirs);
    if (kind.examples.size() == kExamplesOfEachKind || shared == 0) return;
    std::string example =
        fmt::format("after {} (frame {}) prof has {}, it has {}", name(space, ours, shared - 1), shared - 1,
                    name(space, ours, shared), name(space, theirs, shared));
    if (std::ranges::find(kind.examples, example) == kind.examples.end())
      kind.examples.push_back(std::move(example));
  }

  std::function<std::string(uint32_t)> name_of_tag;
  std::list<Walkers> recent;  // the last used first
  UnwindCheckReport report;
};

UnwindChecker::UnwindChecker(std::function<std::string(uint32_t)> name_of_tag)
    : state_(std::make_unique<State>()) {
  state_->name_of_tag = std::move(name_of_tag);
}

UnwindChecker::~UnwindChecker() = default;

const UnwindCheckReport& UnwindChecker::report() const { return state_->report; }

void UnwindChecker::check(const AddressSpace& space, const Snapshot& snapshot, const CallStack& ours) {
  Addresses our_frames;
  for (size_t index = ours.checkpoints.size(); index-- > 0;) our_frames.push_back(ours.checkpoints[index].pc);
  const auto& walkers = state_->walkers_for(space).each;
  std::array<Addresses, kWalkerNames.size()> theirs;
  for (size_t i = 0; i < theirs.size(); ++i) {
    if (walkers[i]) theirs[i] = walkers[i]->walk(snapshot, our_frames.size() + kExtraFrames);
  }

  UnwindCheckReport& report = state_->report;
  bool confirmed = false;
  bool suspect = false;
  for (size_t i = 0; i < theirs.size(); ++i) {
    confirmed |= shared_frames(our_frames, theirs[i]) == our_frames.size();
    if (theirs[i] == our_frames) continue;
    const Explanation explanation = theirs[i].empty()
                                        ? Explanation{"could not be used"}
                                        : explain(space, ours, our_frames, theirs[i], theirs[1 - i]);
    UnwindDisagreement& kind = report.disagreements[fmt::format("{} {}", kWalkerNames[i], explanation.text)];
    ++kind.samples;
    kind.suspect = explanation.suspect;
    suspect |= explanation.suspect;
    state_->add_example(kind, space, our_frames, theirs[i]);
  }
  ++report.samples;
  report.agreed += theirs[0] == our_frames && theirs[1] == our_frames ? 1 : 0;
  report.confirmed += confirmed ? 1 : 0;
  report.suspect += suspect ? 1 : 0;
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

}  // namespace prof
