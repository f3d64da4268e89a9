#include "collector/unwinding/unwinder.h"

#include "collector/unwinding/frame_pointer_recovery.h"
#include "collector/unwinding/native_callers.h"
#include "collector/unwinding/scratch_register_recovery.h"

namespace prof::unwinding {

namespace {

// One walk through one snapshot, from the leaf until the root, a failure, or a frame of the memo.
class StackWalk {
 public:
  StackWalk(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
            RuleCache& rules, CalleeCache& callees, ControlFlowCache& flows, std::vector<WalkedFrame>& walked,
            CallStack& stack)
      : snapshot_(snapshot),
        options_(options),
        stepper_(space, options, rules, callees),
        rules_(rules),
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
    stack_.beyond_gap = 0;
    stack_.truncation = walk();
    stack_.lacked_address = {state_.lacked_address};
    if (kHasLinkRegister && only_function_) blur_caller_of_leaf();
    if (stack_.truncation == Truncation::none) {
      if (met_generated_code_) note_entrances();
    } else if (stack_.truncation != Truncation::unmapped_code) {
      end_broken_walk();
    }
    publish(before == Truncation::none && stack_.truncation == Truncation::none &&
            stack_.space_version == space_version_);
  }

 private:
  Truncation walk() {
    while (walked_.size() < kMaxFrames) {
      const uint64_t sp = state_.registers.sp();
      if (sp >= snapshot_.unchanged_from.value && joins_memo()) return Truncation::none;
      const FrameSite site = stepper_.locate(state_);
      if (site.mapping == nullptr || !site.rule.can_be_returned_to) {
        if (!state_.interrupted && step_by_second_opinion()) continue;
        if (is_null_root()) return Truncation::none;
        if (site.mapping != nullptr) return Truncation::implausible_frame;
        if (const std::optional<Truncation> end = meet_unmapped()) return *end;
      }
      record(site);
      met_generated_code_ |= !site.in_module();
      if (state_.interrupted) last_interrupted_ = {walked_.size() - 1, state_.registers};

      state_.self_contained = true;
      const bool returns_by_link =
          kHasLinkRegister && state_.interrupted && site.rule.return_register == kLinkRegister;
      if (returns_by_link && !state_.registers.has(kLinkRegister) && !recover_link(site))
        return Truncation::unknown_link_register;
      const bool stepped = stepper_.step(state_, site) || step_after_failure(site);
      const bool rose = !stepped || state_.registers.sp() > sp;
      if (!state_.self_contained || !rose || site.mapping == nullptr) dependent_frames_ = walked_.size();
      if (state_.is_guessed && sure_frames_ == 0) sure_frames_ = walked_.size();
      if (!stepped) return stepper_.stop_cause();
      if (!rose && is_in_loop()) return Truncation::implausible_frame;
      by_tables_ =
          site.in_module() && site.rule.source == RuleSource::tables && site.rule.kind != RuleKind::none;
      if (by_tables_ && !state_.interrupted) walk_plain_frames(*site.mapping);
    }
    return Truncation::too_deep;
  }

  // The stack pointer fails to rise only at a change of stacks, and at a leaf that has no frame.
  bool is_in_loop() {
    constexpr size_t kMaxStackSwitches = 4096;
    const std::pair here(state_.registers.sp(), state_.registers.pc());
    if (switches_.size() == kMaxStackSwitches || std::ranges::count(switches_, here) != 0) return true;
    switches_.push_back(here);
    return false;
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
      const FrameRule& rule = rules_.rule_at(module, ElfAddress{pc - mapping.bias}, false);
      if (rule.source != RuleSource::tables || !rule.can_be_returned_to || rule.planted) return;
      WalkedFrame& walked = walked_.emplace_back();
      walked.frame = {pc - 1 - mapping.bias, CodeKind::file, mapping.tag};
      fill(walked.checkpoint);
      if (!Stepper::step_over_plain_frame(state_, rule)) return walked_.pop_back();
    }
  }

  // In place, because copying a struct that was just filled field by field is slow.
  void fill(WalkCheckpoint& checkpoint) const {
    const Registers& registers = state_.registers;
    checkpoint.sp = registers.sp();
    checkpoint.pc = registers.pc();
    checkpoint.has_frame_pointer = registers.has(kFramePointer);
    checkpoint.has_base_register = registers.has(kBaseRegister);
    checkpoint.frame_pointer = registers.has(kFramePointer) ? registers.values[kFramePointer] : 0;
    checkpoint.base_register = registers.has(kBaseRegister) ? registers.values[kBaseRegister] : 0;
    checkpoint.interrupted = state_.interrupted;
  }

  bool joins_memo() {
    if (memo_candidates_ == 0) return false;
    WalkCheckpoint here;
    fill(here);
    const std::vector<WalkCheckpoint>& memo = stack_.checkpoints;
    while (memo_candidates_ > 0 && memo[memo_candidates_ - 1].sp < here.sp) --memo_candidates_;
    if (memo_candidates_ == 0 || memo[memo_candidates_ - 1] != here || !snapshot_.stack.holds(here.sp))
      return false;
    kept_ = memo_candidates_;
    return true;
  }

  void record(const FrameSite& site) {
    WalkedFrame& walked = walked_.emplace_back();
    fill(walked.checkpoint);
    const uint64_t pc = state_.registers.pc();
    walked.frame.address = state_.interrupted || site.rule.planted ? pc : pc - 1;
    if (site.mapping != nullptr) {
      walked.frame.address -= site.mapping->bias;
      walked.frame.kind = site.mapping->kind;
      walked.frame.tag = site.mapping->tag;
    }
  }

  // Coroutine libraries end a stack with a null return address, where the ABI puts a real one. With a link
  // register start-up code may do so too, and clears the frame pointer with it.
  bool is_null_root() {
    const uint64_t sp = state_.registers.sp();
    const bool null_record = kHasLinkRegister && state_.registers.has(kFramePointer) &&
                             state_.registers.values[kFramePointer] == 0;
    const MemorySpan* span = snapshot_.span_of(sp - 8);
    const bool is_root = state_.registers.pc() == 0 && by_tables_ && !state_.interrupted && sp % 16 == 0 &&
                         (null_record || (span != nullptr && span != &snapshot_.stack));
    if (is_root) dependent_frames_ = walked_.size();
    return is_root;
  }

  // Nothing if the walk goes on.
  std::optional<Truncation> meet_unmapped() {
    const uint64_t pc = state_.registers.pc();
    if (!walked_.empty() && !may_be_code(snapshot_, pc)) return Truncation::implausible_frame;
    if (stack_.unmapped_address.value == 0) stack_.unmapped_address = {state_.interrupted ? pc : pc - 1};
    if (options_.step_through_unmapped) return std::nullopt;
    if (walked_.empty()) record({});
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

  // The state at a frame that has been walked, as far as it is known.
  FrameState state_at(size_t index) const {
    const WalkCheckpoint& checkpoint = walked_[index].checkpoint;
    if (index == last_interrupted_.first) return {&snapshot_, last_interrupted_.second};
    FrameState state{&snapshot_, Registers::from_sp_and_pc(checkpoint.sp, checkpoint.pc),
                     checkpoint.interrupted};
    if (checkpoint.has_frame_pointer) state.registers.set(kFramePointer, checkpoint.frame_pointer);
    if (checkpoint.has_base_register) state.registers.set(kBaseRegister, checkpoint.base_register);
    return state;
  }

  // Leaves the last frame again, by its instructions, where its unwind information has led to no caller.
  bool step_by_second_opinion() {
    if (walked_.empty() || std::exchange(frames_at_second_opinion_, walked_.size()) == walked_.size())
      return false;
    FrameState state = state_at(walked_.size() - 1);
    Stepper trial = stepper_;
    const FrameSite site = trial.locate(state);
    if (!site.in_module() || site.rule.source != RuleSource::tables ||
        (site.rule.kind != RuleKind::offsets && site.rule.kind != RuleKind::expressions)) {
      return false;
    }
    const FrameRule rule = site.mapping->module->analysed_rule_at({state.registers.pc() - site.mapping->bias},
                                                                  state.interrupted);
    const bool can_be_believed =
        rule.source == RuleSource::analysis || (state.interrupted && site.rule.is_entry_state());
    if (rule.kind != RuleKind::offsets || !can_be_believed || !trial.step_by_analysis(state, rule))
      return false;
    state_ = state;
    dependent_frames_ = walked_.size();
    return true;
  }

  bool step_after_failure(const FrameSite& site) {
    if (stepper_.stop_cause() == Truncation::none || !site.in_module()) return false;
    if (stepper_.stop_cause() != Truncation::unknown_register) return step_by_second_opinion();
    const unsigned lacked = state_.lacked_register.value_or(kFramePointer);
    if (lacked < kRegisterCount && (kKnownAfterCall & mask_of(lacked)) == 0)
      return step_by_second_opinion() || step_with_recovered_scratch_register(lacked);
    return step_with_recovered_frame_pointer(site);
  }

  bool step_with_recovered_scratch_register(unsigned number) {
    if (state_.interrupted || last_interrupted_.first >= walked_.size()) return false;
    Stepper trial = stepper_;
    const std::optional<uint64_t> value = recover_scratch_register(
        trial, state_at(last_interrupted_.first), walked_.size() - 1 - last_interrupted_.first, number);
    if (!value) return false;
    FrameState state = state_;
    state.registers.set(number, *value);
    if (!trial.step(state, trial.locate(state)) || !trial.is_return_address(state.registers.pc()))
      return false;
    state_ = state;
    return true;
  }

  bool step_with_recovered_frame_pointer(const FrameSite& site) {
    if (state_.registers.has(kFramePointer)) return false;
    Stepper trial = stepper_;
    const std::optional<uint64_t> frame_pointer = recover_frame_pointer(trial, state_, site);
    if (!frame_pointer) return false;
    state_.registers.set(kFramePointer, *frame_pointer);
    return stepper_.step(state_, stepper_.locate(state_));
  }

  void note_entrances() {
    for (size_t index = 1; index < (sure_frames_ != 0 ? sure_frames_ : walked_.size()); ++index) {
      const WalkCheckpoint& caller = walked_[index].checkpoint;
      if (walked_[index - 1].frame.kind == CodeKind::file || caller.interrupted) continue;

      const FrameSite site = stepper_.locate(caller.pc, false);
      if (site.in_module()) site.mapping->module->note_entrance({caller.pc - site.mapping->bias});
    }
  }

  // Drops the frames that only a whole stack would have borne out, and looks for callers beyond generated
  // code.
  void end_broken_walk() {
    bool is_in_generated_code = sure_frames_ != 0 || walked_.back().frame.kind != CodeKind::file;
    if (sure_frames_ != 0) walked_.resize(sure_frames_);
    // An unmapped address was probably never a return address, unless the process has gone with its maps.
    if (walked_.size() > 1 && walked_.back().frame.kind == CodeKind::unmapped) {
      while (walked_.size() > 1 && walked_.back().frame.kind == CodeKind::unmapped) walked_.pop_back();
      std::byte byte{};
      if (options_.read_code && options_.read_code({walked_[0].checkpoint.pc}, {&byte, 1}) == 1) {
        is_in_generated_code = walked_.back().frame.kind != CodeKind::file;
        stack_.truncation =
            is_in_generated_code ? Truncation::no_frame_pointer : Truncation::implausible_frame;
      }
    }
    // Such an interpreter's unwind entry is wrong while it takes over from generated code.
    const WalkCheckpoint& last = walked_.back().checkpoint;
    const FrameSite site = stepper_.locate(last.pc, last.interrupted);
    const bool is_in_interpreter = stack_.truncation == Truncation::implausible_frame && site.in_module() &&
                                   site.mapping->module->has_shared_entry({walked_.back().frame.address});
    if (!is_in_generated_code && !is_in_interpreter) return;
    std::vector<Registers> callers = find_native_callers(stepper_, snapshot_, walked_.back().checkpoint);
    stack_.beyond_gap = callers.size();
    state_.interrupted = false;
    for (; !callers.empty(); callers.pop_back()) {
      state_.registers = callers.back();
      record(stepper_.locate(state_));
    }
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
  RuleCache& rules_;
  ControlFlowCache& flows_;
  FrameState state_;
  std::vector<WalkedFrame>& walked_;  // innermost first
  CallStack& stack_;
  uint64_t space_version_;
  size_t memo_candidates_ = 0;   // the memo's first frames, which the walk has not passed yet
  size_t kept_ = 0;              // how many of them it joined
  size_t dependent_frames_ = 0;  // the innermost frames, which a checkpoint does not determine
  bool by_tables_ = false;       // how the last step was made
  bool met_generated_code_ = false;
  size_t sure_frames_ = 0;  // those before the first guess, if there was one
  size_t frames_at_second_opinion_ = 0;
  std::pair<size_t, Registers> last_interrupted_{SIZE_MAX, {}};  // its index, and all its registers
  std::vector<std::pair<uint64_t, uint64_t>> switches_;
  std::optional<uint64_t> only_function_;  // see RecoveredLink
};

}  // namespace

void Unwinder::unwind(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
                      CallStack& stack) {
  StackWalk(space, snapshot, options, rules_, callees_, flows_, walked_, stack).run();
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

}  // namespace prof::unwinding
