#include "collector/unwinding/unwinder.h"

#include "collector/unwinding/frame_pointer_recovery.h"

namespace prof::unwinding {

namespace {

// The stack pointer fails to rise only at a change of stacks, and at a leaf that has no frame. More changes
// than this are a loop.
constexpr int kMaxStackSwitches = 16;
// No code lies in the first page or outside the user's half of the address space, the vsyscall page apart.
constexpr uint64_t kLowestCodeAddress = shared::kMinPageBytes;
constexpr uint64_t kHighestCodeAddress = uint64_t{1} << 56;

// One walk through one snapshot, from the leaf until the root, a failure, or a frame of the memo.
class StackWalk {
 public:
  StackWalk(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
            TrampolineCache& trampolines, ControlFlowCache& flows, std::vector<WalkedFrame>& walked,
            CallStack& stack)
      : snapshot_(snapshot),
        options_(options),
        stepper_(space, options, trampolines),
        flows_(flows),
        state_{&snapshot, snapshot.registers},
        walked_(walked),
        stack_(stack),
        space_version_(space.version()) {
    walked_.clear();
    if (stack.space_version == space_version_ && stack.stack_end == snapshot.stack.end()) {
      memo_candidates_ = stack.reusable;
    }
  }

  void run() {
    const Truncation before = stack_.truncation;
    stack_.unmapped_address = {};
    stack_.truncation = walk();
    if (kHasLinkRegister && only_function_) blur_caller_of_leaf();
    if (stack_.truncation != Truncation::none) drop_unmapped_callers();
    publish(before == Truncation::none && stack_.truncation == Truncation::none &&
            stack_.space_version == space_version_);
  }

 private:
  Truncation walk() {
    bool from_module = false;
    for (int switches = 0; switches <= kMaxStackSwitches && walked_.size() < kMaxFrames;) {
      const uint64_t sp = state_.registers.sp();
      if (sp >= snapshot_.unchanged_from.value && joins_memo(from_module)) return Truncation::none;
      const FrameSite site = stepper_.locate(state_);
      if (site.mapping == nullptr) {
        if (const std::optional<Truncation> end = meet_unmapped()) return *end;
      } else if (!site.rule.can_be_returned_to) {
        return Truncation::implausible_frame;
      }
      record(site, from_module);

      state_.self_contained = true;
      const bool returns_by_link =
          kHasLinkRegister && state_.interrupted && site.rule.return_register == kLinkRegister;
      if (returns_by_link && !state_.registers.has(kLinkRegister) && !recover_link(site))
        return Truncation::unknown_link_register;
      const bool stepped =
          stepper_.step(state_, site, from_module) || step_with_recovered_frame_pointer(site);
      const bool rose = !stepped || state_.registers.sp() > sp;
      if (!state_.self_contained || !rose || site.mapping == nullptr) dependent_frames_ = walked_.size();
      if (!stepped) return stepper_.stop_cause();
      if (!rose && !(returns_by_link && !state_.interrupted)) ++switches;
      from_module = site.in_module();
      by_tables_ = from_module && site.rule.source == RuleSource::tables && site.rule.kind != RuleKind::none;
      if (by_tables_ && !state_.interrupted) walk_plain_frames(*site.mapping);
    }
    return walked_.size() < kMaxFrames ? Truncation::implausible_frame : Truncation::too_deep;
  }

  // Nearly every frame is plain and lies in its callee's module. This stops before the first that is not, or
  // that may join the memo, and leaves it to walk().
  [[gnu::noinline]] void walk_plain_frames(const CodeMapping& mapping) {
    UnwindModule& module = *mapping.module;
    const uint64_t memo_from = memo_candidates_ != 0 ? snapshot_.unchanged_from.value : UINT64_MAX;
    for (size_t room = kMaxFrames - walked_.size(); room != 0; --room) {
      const uint64_t sp = state_.registers.sp();
      const uint64_t pc = state_.registers.pc();
      if (sp >= memo_from || pc <= mapping.start.value || pc > mapping.end.value) return;
      const FrameRule* rule = module.known_rule_at(ElfAddress{pc - mapping.bias}, false);
      if (rule == nullptr || rule->source != RuleSource::tables || !rule->can_be_returned_to || rule->planted)
        return;
      WalkedFrame& walked = walked_.emplace_back();
      walked.frame = {pc - 1 - mapping.bias, CodeKind::file, mapping.tag};
      fill(walked.checkpoint, true);
      if (!Stepper::step_over_plain_frame(state_, *rule)) return walked_.pop_back();
    }
  }

  // In place, because copying a struct that was just filled field by field is slow.
  void fill(WalkCheckpoint& checkpoint, bool from_module) const {
    const Registers& registers = state_.registers;
    checkpoint.sp = registers.sp();
    checkpoint.pc = registers.pc();
    checkpoint.has_frame_pointer = registers.has(kFramePointer);
    checkpoint.has_base_register = registers.has(kBaseRegister);
    checkpoint.frame_pointer = registers.has(kFramePointer) ? registers.values[kFramePointer] : 0;
    checkpoint.base_register = registers.has(kBaseRegister) ? registers.values[kBaseRegister] : 0;
    checkpoint.interrupted = state_.interrupted;
    checkpoint.called_module = from_module;
  }

  bool joins_memo(bool from_module) {
    if (memo_candidates_ == 0) return false;
    WalkCheckpoint here;
    fill(here, from_module);
    const std::vector<WalkCheckpoint>& memo = stack_.checkpoints;
    while (memo_candidates_ > 0 && memo[memo_candidates_ - 1].sp < here.sp) --memo_candidates_;
    if (memo_candidates_ == 0 || memo[memo_candidates_ - 1] != here || !snapshot_.stack.holds(here.sp))
      return false;
    kept_ = memo_candidates_;
    return true;
  }

  void record(const FrameSite& site, bool from_module) {
    WalkedFrame& walked = walked_.emplace_back();
    fill(walked.checkpoint, from_module);
    const uint64_t pc = state_.registers.pc();
    walked.frame.address = state_.interrupted || site.rule.planted ? pc : pc - 1;
    if (site.mapping != nullptr) {
      walked.frame.address -= site.mapping->bias;
      walked.frame.kind = site.mapping->kind;
      walked.frame.tag = site.mapping->tag;
    }
  }

  // Nothing if the walk goes on.
  std::optional<Truncation> meet_unmapped() {
    const uint64_t sp = state_.registers.sp();
    const uint64_t pc = state_.registers.pc();
    if (!walked_.empty()) {
      // Coroutine libraries end a stack with a null return address, where the ABI puts a real one.
      // With a link register start-up code may do so too, and clears the frame pointer with it.
      const bool null_record = kHasLinkRegister && state_.registers.has(kFramePointer) &&
                               state_.registers.values[kFramePointer] == 0;
      if (pc == 0 && by_tables_ && !state_.interrupted && sp % 16 == 0 &&
          (null_record || snapshot_.foreign_stack.holds(sp - 8))) {
        dependent_frames_ = walked_.size();
        return Truncation::none;
      }
      if (pc < kLowestCodeAddress || pc >= kHighestCodeAddress || snapshot_.stack.holds(pc)) {
        return Truncation::implausible_frame;
      }
    }
    if (stack_.unmapped_address.value == 0) stack_.unmapped_address = {state_.interrupted ? pc : pc - 1};
    if (options_.step_through_unmapped) return std::nullopt;
    if (walked_.empty()) record({}, false);
    return Truncation::unmapped_code;
  }

  // Only the innermost frame can lack the register, since a signal frame holds them all.
  bool recover_link(const FrameSite& site) {
    Stepper trial = stepper_;
    const std::optional<RecoveredLink> link = recover_link_register(trial, flows_, state_, site);
    if (!link) return false;
    state_.registers.set(kLinkRegister, link->return_address);
    if (walked_.size() == 1) only_function_ = link->only_function;
    memo_candidates_ = 0;
    return true;
  }

  // Any of several calls may have led to the leaf, so its caller gets the function's first address.
  void blur_caller_of_leaf() {
    if (walked_.size() < 2) return;
    WalkedFrame& caller = walked_[1];
    caller.frame.address += *only_function_ - (caller.checkpoint.pc - 1);
    caller.checkpoint.pc = *only_function_;
    dependent_frames_ = std::max<size_t>(dependent_frames_, 2);
  }

  bool step_with_recovered_frame_pointer(const FrameSite& site) {
    if (stepper_.stop_cause() != Truncation::unknown_register || !site.in_module() ||
        state_.registers.has(kFramePointer)) {
      return false;
    }
    Stepper trial = stepper_;
    const std::optional<uint64_t> frame_pointer = recover_frame_pointer(trial, state_, site);
    if (!frame_pointer) return false;
    state_.registers.set(kFramePointer, *frame_pointer);
    return stepper_.step(state_, stepper_.locate(state_), true);
  }

  // An unmapped address at the end of a truncated walk was probably never a return address.
  void drop_unmapped_callers() {
    if (walked_.back().frame.kind == CodeKind::unmapped) stack_.truncation = Truncation::unmapped_code;
    while (walked_.size() > 1 && walked_.back().frame.kind == CodeKind::unmapped) walked_.pop_back();
  }

  void publish(bool comparable) {
    const size_t old_size = comparable ? stack_.frames.size() : 0;
    const size_t size = kept_ + walked_.size();
    stack_.frames.resize(size);
    stack_.checkpoints.resize(size);
    size_t same = kept_;
    for (size_t index = kept_; index < size; ++index) {
      const WalkedFrame& walked = walked_[size - 1 - index];
      if (same == index && index < old_size && stack_.frames[index] == walked.frame) ++same;
      stack_.frames[index] = walked.frame;
      stack_.checkpoints[index] = walked.checkpoint;
    }
    stack_.reused = same;
    stack_.walked = walked_.size();
    stack_.reusable = stack_.truncation == Truncation::none ? size - dependent_frames_ : 0;
    stack_.space_version = space_version_;
    stack_.stack_end = snapshot_.stack.end();
  }

  const Snapshot& snapshot_;
  const UnwindOptions& options_;
  Stepper stepper_;
  ControlFlowCache& flows_;
  FrameState state_;
  std::vector<WalkedFrame>& walked_;  // innermost first
  CallStack& stack_;
  uint64_t space_version_;
  size_t memo_candidates_ = 0;             // the memo's first frames, which the walk has not passed yet
  size_t kept_ = 0;                        // how many of them it joined
  size_t dependent_frames_ = 0;            // the innermost frames, which a checkpoint does not determine
  bool by_tables_ = false;                 // how the last step was made
  std::optional<uint64_t> only_function_;  // see RecoveredLink
};

}  // namespace

void Unwinder::unwind(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
                      CallStack& stack) {
  StackWalk(space, snapshot, options, trampolines_, flows_, walked_, stack).run();
}

size_t count_started_frames(const AddressSpace& space, const CallStack& stack) {
  const size_t size = stack.frames.size();
  if (size < 3 || !stack.checkpoints[size - 3].interrupted) return size;
  const CodeMapping* mapping = space.find({stack.checkpoints.back().pc});
  if (mapping == nullptr || !mapping->module) return size;
  const ElfAddress leaf{stack.frames.back().address};
  const std::optional<elf::ElfRange> handler = mapping->module->function_at(leaf);
  return handler && handler->start == leaf ? size - 2 : size;
}

const char* describe(Truncation cause) {
  switch (cause) {
    case Truncation::none:
      return "complete";
    case Truncation::unmapped_code:
      return "code in no known mapping";
    case Truncation::no_unwind_rule:
      return "no unwind information";
    case Truncation::no_frame_pointer:
      return "generated code without a frame pointer";
    case Truncation::unknown_register:
      return "frame pointer not recoverable";
    case Truncation::unknown_link_register:
      return "link register not recoverable";
    case Truncation::stack_not_copied:
      return "callers outside the copied stack";
    case Truncation::switched_stack:
      return "callers on another stack";
    case Truncation::implausible_frame:
      return "no valid return address";
    case Truncation::too_deep:
      return "too many frames";
  }
  return "unknown";
}

}  // namespace prof::unwinding
