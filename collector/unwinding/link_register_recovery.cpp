// The leaf's return address is nowhere on the stack, but that of its caller is. So for each return address on
// the stack, this looks in the function that was called there for a call to the leaf. The call counts if the
// unwind rule at it puts the function's return address in just that place.
#include "collector/unwinding/link_register_recovery.h"

#include <bit>
#include <unordered_set>

#include "collector/unwinding/call_targets.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

// The caller's return address is in the first frame. Only old ones in its unwritten part come before it.
constexpr int kMaxCallerCandidates = 64;
constexpr uint64_t kMaxCallerFrameBytes = 64 << 10;
// A chain of dead frames lies within that one frame.
constexpr int kCheckedCallers = 64;
// Following this many takes about a millisecond.
constexpr size_t kMaxFlowInstructions = 4000;
constexpr size_t kMaxCachedFlows = 2048;

// Follows branches and tail calls, also into other modules.
class ControlFlowSearch {
 public:
  explicit ControlFlowSearch(const Stepper& stepper) : space_(stepper.space()), targets_(stepper) {}

  ControlFlow run(uint64_t entry) {
    for (pending_ = {entry}; !pending_.empty() && visited_.size() < kMaxFlowInstructions;) {
      const uint64_t start = pending_.back();
      pending_.pop_back();
      const CodeMapping* mapping = visited_.contains(start) ? nullptr : space_.find({start});
      if (mapping != nullptr && mapping->module) flow_.runs.emplace_back(start, follow(*mapping, start));
    }
    return std::move(flow_);
  }

 private:
  // Returns where the run of instructions ends.
  uint64_t follow(const CodeMapping& mapping, uint64_t address) {
    // A call that does not return may be the last instruction.
    const std::optional<elf::ElfRange> function = mapping.module->function_at({address - mapping.bias});
    if (std::exchange(viewed_, &mapping) != &mapping) code_.emplace(mapping.module->elf());
    while ((!function || function->holds(address - mapping.bias)) && visited_.size() < kMaxFlowInstructions &&
           visited_.insert(address).second) {
      const std::optional<Instruction> instruction = decode_instruction(*code_, address - mapping.bias);
      if (!instruction) break;
      address += instruction->length;
      const Opcode opcode = instruction->opcode;
      if (opcode == Opcode::jump || opcode == Opcode::branch) queue(mapping, instruction->first, function);
      if (opcode == Opcode::jump || opcode == Opcode::ret || opcode == Opcode::trap) break;
      if (opcode == Opcode::call && instruction->first.kind == Operand::Kind::constant)
        flow_.calls.push_back({address, static_cast<uint64_t>(instruction->first.value) + mapping.bias});
    }
    return address;
  }

  void queue(const CodeMapping& mapping, const Operand& target, std::optional<elf::ElfRange> function) {
    const auto value = static_cast<uint64_t>(target.value);
    if (target.kind == Operand::Kind::constant) {
      pending_.push_back(value + mapping.bias);
    } else if (target.kind == Operand::Kind::global) {
      flow_.through_got = true;
      if (const auto bound = targets_.slot_target(mapping, value)) pending_.push_back(*bound);
    } else if (function && swept_.insert(function->start.value + mapping.bias).second) {
      // A jump table may lead anywhere in the function.
      const uint64_t count = std::min(function->size() / kInstructionAlignment, kMaxFlowInstructions);
      for (uint64_t index = count; index-- > 0;)
        pending_.push_back(function->start.value + mapping.bias + index * kInstructionAlignment);
    }
  }

  const AddressSpace& space_;
  CallTargets targets_;
  const CodeMapping* viewed_ = nullptr;
  std::optional<elf::CodeView> code_;
  std::vector<uint64_t> pending_;
  std::unordered_set<uint64_t> visited_;
  std::unordered_set<uint64_t> swept_;
  ControlFlow flow_;
};

class CallerScan {
 public:
  // `sp` is the caller's stack pointer.
  CallerScan(Stepper& stepper, ControlFlowCache& cache, const FrameState& leaf, uint64_t sp)
      : stepper_(stepper), targets_(stepper), cache_(cache), leaf_(leaf), sp_(sp) {}

  std::optional<RecoveredLink> run() {
    std::vector<uint64_t> found;
    int candidates = 0;
    uint64_t word = 0;
    for (uint64_t slot = sp_; slot - sp_ < kMaxCallerFrameBytes && candidates < kMaxCallerCandidates &&
                              leaf_.snapshot->read(slot, word);
         slot += sizeof word) {
      word = without_signature(word);
      const FrameSite site = stepper_.locate(word, false);
      if (site.mapping == nullptr || !site.rule.can_be_returned_to) continue;
      ++candidates;
      const std::optional<uint64_t> function = targets_.call_target(site, word);
      if (!function) continue;
      const std::shared_ptr<const ControlFlow> flow = cache_.from(stepper_, *function);
      for (const ControlFlow::Call& call : flow->calls) {
        const Fit fit = fit_of(call, slot);
        if (fit == Fit::possible) return std::nullopt;
        if (fit == Fit::exact) found.push_back(call.return_address);
      }
    }
    if (found.empty()) return std::nullopt;
    if (found.size() == 1) return RecoveredLink{found[0]};
    const std::optional<uint64_t> function = function_of(found[0]);
    const auto is_alike = [&](uint64_t call) {
      return function_of(call) == function && same_frame(stepper_.locate(call, false).rule, found[0]);
    };
    if (!function || !std::ranges::all_of(found, is_alike)) return std::nullopt;
    return RecoveredLink{found[0], function};
  }

 private:
  // A frame of variable size fits anywhere, and what lies below it may be the remains of earlier calls.
  enum class Fit : uint8_t { none, possible, exact };

  std::optional<uint64_t> function_of(uint64_t call) {
    return CallTargets::start_of_function(stepper_.locate(call, false), call);
  }

  bool same_frame(const FrameRule& rule, uint64_t call) {
    const FrameRule other = stepper_.locate(call, false).rule;
    return rule.cfa_register == other.cfa_register && rule.cfa_offset == other.cfa_offset &&
           rule.return_offset == other.return_offset && rule.saved_at[0] == other.saved_at[0];
  }

  // Whether the call can lead to the leaf, from a live frame whose own return address lies at `slot`.
  Fit fit_of(const ControlFlow::Call& call, uint64_t slot) {
    const FrameSite site = stepper_.locate(call.return_address, false);
    const FrameRule& rule = site.rule;
    if (!site.in_module() || rule.kind != RuleKind::offsets || rule.return_register != FrameRule::kOnStack)
      return Fit::none;
    // What the register from which the CFA is found has to hold. The tests go from cheap to costly.
    const uint64_t base = slot - static_cast<uint64_t>(int64_t{rule.cfa_offset} + rule.return_offset);
    const bool framed = rule.cfa_register == kFramePointer;
    if (!framed && (rule.cfa_register != kStackPointer || base != sp_)) return Fit::none;
    if (!cache_.from(stepper_, call.target)->holds(leaf_.registers.pc())) return Fit::none;
    const ElfAddress pc{call.return_address - site.mapping->bias};
    const std::optional<int64_t> distance =
        framed ? site.mapping->module->frame_pointer_distance(pc, false) : 0;
    if (distance && base != sp_ + static_cast<uint64_t>(*distance)) return Fit::none;
    FrameState frame{leaf_.snapshot, Registers::from_sp_and_pc(sp_, call.return_address), false};
    frame.registers.set(rule.cfa_register, base);
    if (!is_live(frame)) return Fit::none;
    return distance ? Fit::exact : Fit::possible;
  }

  // Whether the frames above it unwind, and agree with their own calls.
  bool is_live(FrameState frame) {
    FrameSite site = stepper_.locate(frame);
    for (int depth = 0; depth < kCheckedCallers; ++depth) {
      const FrameSite below = site;
      const std::optional<uint64_t> callee = CallTargets::start_of_function(site, frame.registers.pc());
      if (!stepper_.step(frame, site)) return stepper_.stop_cause() != Truncation::implausible_frame;
      site = stepper_.locate(frame);
      if (site.mapping == nullptr || !site.rule.can_be_returned_to) return false;
      if (frame.interrupted) break;
      if (targets_.cannot_lead_to(targets_.call_target(site, frame.registers.pc()), callee, below))
        return false;
    }
    return true;
  }

  Stepper& stepper_;
  CallTargets targets_;
  ControlFlowCache& cache_;
  const FrameState& leaf_;
  uint64_t sp_;
};

}  // namespace

bool ControlFlow::holds(uint64_t address) const {
  return std::ranges::any_of(
      runs, [address](const auto& run) { return address >= run.first && address < run.second; });
}

std::shared_ptr<const ControlFlow> ControlFlowCache::from(const Stepper& stepper, uint64_t entry) {
  if (entries_.size() >= kMaxCachedFlows) entries_.clear();
  Entry& known = entries_[{stepper.space().version(), entry}];
  // A flow through the GOT changes when the loader binds a call, so it is followed again, ever more rarely.
  ++known.uses;
  if (!known.flow || (known.flow->through_got && std::has_single_bit(known.uses)))
    known.flow = std::make_shared<ControlFlow>(ControlFlowSearch(stepper).run(entry));
  return known.flow;
}

std::optional<RecoveredLink> recover_link_register(Stepper& stepper, ControlFlowCache& cache,
                                                   const FrameState& state, const FrameSite& site) {
  if (site.rule.cfa_register != kStackPointer || site.rule.cfa_is_least) return std::nullopt;
  const uint64_t sp = state.registers.sp() + static_cast<uint64_t>(site.rule.cfa_offset);
  return CallerScan(stepper, cache, state, sp).run();
}

}  // namespace prof::unwinding
