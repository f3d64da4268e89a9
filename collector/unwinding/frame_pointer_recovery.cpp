#include "collector/unwinding/frame_pointer_recovery.h"

#include "collector/unwinding/call_targets.h"

namespace prof::unwinding {
namespace {

// Together these keep a scan of a stack full of old return addresses to a few milliseconds.
constexpr int kMaxScanCandidates = 256;
constexpr int kMaxTrialFrames = 128;
// Start-up code reaches main or a thread's function through up to this many frames, by indirect calls.
constexpr int kStartUpFrames = 3;

// The frame of a function with alloca or a variable-length array ends somewhere above the stack pointer, with
// a return address. Its unwritten part still holds the return addresses of earlier calls, and often whole
// chains of them that unwind to the root. So each is judged by what the instruction before it calls.
class FrameScan {
 public:
  FrameScan(Stepper& stepper, const FrameState& state, const FrameSite& site, elf::ElfRange function)
      : stepper_(stepper), targets_(stepper), state_(state), site_(site), function_(function) {}

  std::optional<uint64_t> run() {
    int candidates = 0;
    uint64_t word = 0;
    std::optional<uint64_t> possible;  // its call may have led here, and all its callers agree
    for (uint64_t frame = (state_.registers.sp() + kFrameRecordAlignment - 1) & -kFrameRecordAlignment;
         state_.snapshot->read(frame + 8, word) && candidates < kMaxScanCandidates;
         frame += kFrameRecordAlignment) {
      word = without_signature(word);
      const FrameSite caller = stepper_.locate(word, false);
      if (caller.mapping == nullptr || !caller.rule.can_be_returned_to) continue;
      ++candidates;
      // A dead chain can rejoin the live one beyond the true caller, and so not meet it as a rival.
      if (possible &&
          targets_.reaches(targets_.call_target(caller, word), function_start()) != TailCall::directly)
        continue;
      const Verdict verdict = judge(frame, word, caller);
      if (verdict == Verdict::stale) continue;
      if (possible || verdict == Verdict::doubtful) return std::nullopt;
      if (verdict == Verdict::right) return frame;
      possible = frame;
    }
    return possible;
  }

 private:
  enum class Verdict : uint8_t { stale, doubtful, possible, right };

  bool is_in_function(const FrameSite& site, uint64_t return_address) const {
    return site.mapping->module == site_.mapping->module &&
           function_.holds(return_address - 1 - site.mapping->bias);
  }

  uint64_t function_start() const { return function_.start.value + site_.mapping->bias; }

  Verdict judge(uint64_t frame, uint64_t return_address, const FrameSite& caller) {
    const TailCall reach = targets_.reaches(targets_.call_target(caller, return_address), function_start());
    const bool direct = reach == TailCall::directly;
    if (reach == TailCall::never || (!direct && is_in_function(caller, return_address)))
      return Verdict::stale;
    FrameState trial = state_;
    trial.registers.set(kFramePointer, frame);
    if (!stepper_.step(trial, stepper_.locate(trial)) || trial.registers.pc() != return_address)
      return Verdict::stale;
    return judge_callers(trial, direct);
  }

  // `direct` says that the candidate's call is known to have led to our function, not only that it may have.
  Verdict judge_callers(FrameState& trial, bool direct) {
    const Verdict if_broken = direct ? Verdict::doubtful : Verdict::stale;
    std::optional<int> first_rival;  // the first frame further out that might as well be ours
    std::optional<uint64_t> callee;
    FrameSite below;
    bool recursive = false;
    int depth = 0;
    for (; depth < kMaxTrialFrames; ++depth) {
      const FrameSite site = stepper_.locate(trial);
      const uint64_t pc = trial.registers.pc();
      if (site.mapping == nullptr || !site.rule.can_be_returned_to) return if_broken;
      if (depth > 0 && !trial.interrupted) {
        const std::optional<uint64_t> target = targets_.call_target(site, pc);
        if (target == function_start() && !callee) return Verdict::doubtful;
        // A call that cannot have led to the frame below it: that frame is dead.
        if (target == function_start() ? callee != target
                                       : !direct && targets_.cannot_lead_to(target, callee, below))
          return Verdict::stale;
        if (!direct && !first_rival && targets_.reaches(target, function_start()) != TailCall::never)
          first_rival = depth;
      }
      callee = CallTargets::start_of_function(site, pc);
      below = site;
      recursive |= is_in_function(site, pc);
      if (!stepper_.step(trial, site)) {
        if (stepper_.stop_cause() == Truncation::none) break;
        return stepper_.stop_cause() == Truncation::implausible_frame ? if_broken : Verdict::doubtful;
      }
    }
    const bool has_rival =
        recursive || depth == kMaxTrialFrames || (first_rival && depth - *first_rival >= kStartUpFrames);
    if (direct) return Verdict::right;
    return has_rival ? Verdict::doubtful : Verdict::possible;
  }

  Stepper& stepper_;
  CallTargets targets_;
  const FrameState& state_;
  const FrameSite& site_;
  elf::ElfRange function_;
};

}  // namespace

std::optional<uint64_t> recover_frame_pointer(Stepper& stepper, const FrameState& state,
                                              const FrameSite& site) {
  UnwindModule& module = *site.mapping->module;
  const ElfAddress pc{state.registers.pc() - site.mapping->bias};
  if (const std::optional<int64_t> distance = module.frame_pointer_distance(pc, state.interrupted)) {
    const uint64_t frame = state.registers.sp() + static_cast<uint64_t>(*distance);
    uint64_t word = 0;
    if (state.snapshot->read(frame + 8, word) && stepper.is_return_address(word)) return frame;
    return std::nullopt;
  }
  const std::optional<elf::ElfRange> function =
      module.function_at(ElfAddress{state.interrupted ? pc.value : pc.value - 1});
  // Nothing calls the cold part of a function, so no return address could be recognised as its own.
  if (!function || site.rule.source != RuleSource::tables || site.rule.kind == RuleKind::none ||
      !module.rule_at(function->start, true).is_entry_state()) {
    return std::nullopt;
  }
  return FrameScan(stepper, state, site, *function).run();
}

}  // namespace prof::unwinding
