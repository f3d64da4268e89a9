#include "collector/unwinding/frame_pointer_recovery.h"

#include "collector/elf/plt.h"
#include "collector/unwinding/frame_size_x86_64.h"
#include "collector/unwinding/instruction_x86_64.h"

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
      : stepper_(stepper), state_(state), site_(site), function_(function) {}

  std::optional<uint64_t> run() {
    int candidates = 0;
    uint64_t word = 0;
    std::optional<uint64_t> possible;  // its call may have led here, and all its callers agree
    for (uint64_t frame = (state_.registers.sp() + 15) & ~uint64_t{15};
         state_.snapshot->read(frame + 8, word) && candidates < kMaxScanCandidates; frame += 16) {
      const FrameSite caller = stepper_.locate(word, false);
      if (caller.mapping == nullptr || !caller.rule.can_be_returned_to) continue;
      ++candidates;
      // A dead chain can rejoin the live one beyond the true caller, and so not meet it as a rival.
      if (possible && call_target(caller, word) != function_start()) continue;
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

  // The run-time address that the call before a return address went to. Calls between modules are followed
  // through the process's own GOT.
  std::optional<uint64_t> call_target(const FrameSite& site, uint64_t return_address) const {
    if (!site.in_module()) return std::nullopt;
    const uint64_t bias = site.mapping->bias;
    elf::CodeView code(site.mapping->module->elf());
    const CallSite call = call_before(code, return_address - bias).value_or(CallSite{});
    const std::optional<uint64_t> slot = call.target ? elf::plt_slot_of(code, *call.target) : call.slot;
    if (!slot) return call.target ? std::optional(*call.target + bias) : std::nullopt;
    uint64_t target = 0;
    const CodeReader& read = stepper_.options().read_code;
    if (!read || read({*slot + bias}, std::as_writable_bytes(std::span(&target, 1))) != sizeof target)
      return std::nullopt;
    return target;
  }

  TailCall reaches(std::optional<uint64_t> target, uint64_t function) const {
    if (target == function) return TailCall::directly;
    const CodeMapping* mapping = target ? stepper_.space().find({*target}) : nullptr;
    if (mapping == nullptr || !mapping->module) return TailCall::perhaps;
    const ElfAddress start{*target - mapping->bias};
    const std::optional<elf::ElfRange> callee = mapping->module->function_at(start);
    if (!callee || callee->start != start) return TailCall::perhaps;
    elf::CodeView code(mapping->module->elf());
    return tail_call_to(code, *callee, function - mapping->bias);
  }

  // Where the function that holds a return address starts, if that is known and is where calls go.
  static std::optional<uint64_t> start_of_function(const FrameSite& site, uint64_t return_address) {
    if (!site.in_module() || site.rule.source != RuleSource::tables ||
        (site.rule.kind != RuleKind::offsets && site.rule.kind != RuleKind::expressions))
      return std::nullopt;
    UnwindModule& module = *site.mapping->module;
    const std::optional<elf::ElfRange> function =
        module.function_at({return_address - 1 - site.mapping->bias});
    if (!function || !module.rule_at(function->start, true).is_entry_state()) return std::nullopt;
    return function->start.value + site.mapping->bias;
  }

  // `callee` is where the function of the frame `below` starts. Where that is unknown it may be the cold part
  // of the target, but only in the target's own module.
  bool cannot_lead_to(std::optional<uint64_t> target, std::optional<uint64_t> callee,
                      const FrameSite& below) const {
    if (callee) return reaches(target, *callee) == TailCall::never;
    const CodeMapping* mapping = target ? stepper_.space().find({*target}) : nullptr;
    return mapping != nullptr && below.in_module() && mapping->module != below.mapping->module &&
           reaches(target, 0) == TailCall::never;
  }

  Verdict judge(uint64_t frame, uint64_t return_address, const FrameSite& caller) {
    const TailCall reach = reaches(call_target(caller, return_address), function_start());
    const bool direct = reach == TailCall::directly;
    if (reach == TailCall::never || (!direct && is_in_function(caller, return_address)))
      return Verdict::stale;
    FrameState trial = state_;
    trial.registers.set(kFramePointer, frame);
    if (!stepper_.step(trial, stepper_.locate(trial), true) || trial.registers.pc() != return_address)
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
        const std::optional<uint64_t> target = call_target(site, pc);
        if (target == function_start() && !callee) return Verdict::doubtful;
        // A call that cannot have led to the frame below it: that frame is dead.
        if (target == function_start() ? callee != target : !direct && cannot_lead_to(target, callee, below))
          return Verdict::stale;
        if (!direct && !first_rival && reaches(target, function_start()) != TailCall::never)
          first_rival = depth;
      }
      callee = start_of_function(site, pc);
      below = site;
      recursive |= is_in_function(site, pc);
      if (!stepper_.step(trial, site, true)) {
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
