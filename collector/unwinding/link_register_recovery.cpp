// The leaf's return address is nowhere on the stack, but that of its caller is. So for each return address on
// the stack, this looks in the function that was called there for a call to the leaf. The call counts if the
// unwind rule at it puts the function's return address in just that place.
#include "collector/unwinding/link_register_recovery.h"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "collector/unwinding/call_targets.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

// The caller's return address is in the first frame. Only old ones in its unwritten part come before it.
constexpr int kMaxCallerCandidates = 16;
constexpr uint64_t kMaxCallerFrameBytes = 64 << 10;
// A dead chain of frames lies within that one frame, and so ends soon.
constexpr int kCheckedCallers = 6;
constexpr size_t kCallerInstructions = 4000;
constexpr size_t kLeafInstructions = 400;
constexpr size_t kMaxLeafCallEntries = 4096;

// Follows branches and tail calls from a function's entry, also into other modules.
class ControlFlow {
 public:
  ControlFlow(const Stepper& stepper, size_t budget) : stepper_(stepper), budget_(budget) {}

  // `on_call` gets each call's return address.
  template <class OnCall>
  void follow(uint64_t entry, OnCall on_call) {
    pending_.push_back(entry);
    while (!pending_.empty()) {
      uint64_t address = pending_.back();
      pending_.pop_back();
      const CodeMapping* mapping = stepper_.space().find({address});
      if (mapping == nullptr || !mapping->module) continue;
      // A call that does not return may be the last instruction.
      const std::optional<elf::ElfRange> function = mapping->module->function_at({address - mapping->bias});
      elf::CodeView code(mapping->module->elf());
      while ((!function || function->holds(address - mapping->bias)) && visited_.size() < budget_ &&
             visited_.insert(address).second) {
        const std::optional<Instruction> instruction = decode_instruction(code, address - mapping->bias);
        if (!instruction) break;
        address += instruction->length;
        const Opcode opcode = instruction->opcode;
        if (opcode == Opcode::jump || opcode == Opcode::branch) queue(*mapping, instruction->first, function);
        if (opcode == Opcode::jump || opcode == Opcode::ret || opcode == Opcode::trap) break;
        if (opcode == Opcode::call) on_call(*mapping, address);
      }
    }
  }

  bool reached(uint64_t address) const { return visited_.contains(address); }

 private:
  void queue(const CodeMapping& mapping, const Operand& target, std::optional<elf::ElfRange> function) {
    const auto value = static_cast<uint64_t>(target.value);
    if (target.kind == Operand::Kind::constant) {
      pending_.push_back(value + mapping.bias);
    } else if (target.kind == Operand::Kind::global) {
      if (const auto bound = CallTargets(stepper_).slot_target(mapping, value)) pending_.push_back(*bound);
    } else if (function && swept_.insert(function->start.value + mapping.bias).second) {
      // A jump table may lead anywhere in the function.
      const uint64_t size = std::min(function->size(), budget_ * kInstructionAlignment);
      for (uint64_t offset = size; offset >= kInstructionAlignment; offset -= kInstructionAlignment)
        pending_.push_back(function->start.value + mapping.bias + offset - kInstructionAlignment);
    }
  }

  const Stepper& stepper_;
  size_t budget_;
  std::vector<uint64_t> pending_;
  std::unordered_set<uint64_t> visited_;
  std::unordered_set<uint64_t> swept_;
};

std::vector<uint64_t> find_calls_to(const Stepper& stepper, uint64_t function, uint64_t leaf) {
  std::unordered_map<uint64_t, bool> leads_to_leaf;  // by target
  std::vector<uint64_t> calls;
  ControlFlow(stepper, kCallerInstructions).follow(function, [&](const CodeMapping& mapping, uint64_t after) {
    const std::optional<uint64_t> target = CallTargets(stepper).call_target({&mapping}, after);
    if (!target) return;
    const auto [entry, is_new] = leads_to_leaf.try_emplace(*target);
    if (is_new) {
      ControlFlow callee(stepper, kLeafInstructions);
      callee.follow(*target, [](const CodeMapping&, uint64_t) {});
      entry->second = callee.reached(leaf);
    }
    if (entry->second) calls.push_back(after);
  });
  return calls;
}

class CallerScan {
 public:
  // `sp` is the caller's stack pointer.
  CallerScan(Stepper& stepper, LeafCallCache& cache, const FrameState& leaf, uint64_t sp)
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
      for (const uint64_t call : cache_.calls_to(stepper_, *function, leaf_.registers.pc())) {
        if (const std::optional<FrameState> caller = frame_at(call, slot); caller && is_live(*caller))
          found.push_back(call);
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
  std::optional<uint64_t> function_of(uint64_t call) {
    return CallTargets::start_of_function(stepper_.locate(call, false), call);
  }

  bool same_frame(const FrameRule& rule, uint64_t call) {
    const FrameRule other = stepper_.locate(call, false).rule;
    return rule.cfa_register == other.cfa_register && rule.cfa_offset == other.cfa_offset &&
           rule.return_offset == other.return_offset && rule.saved_at[0] == other.saved_at[0];
  }

  // The frame of a function that made this call, if its own return address would then lie at `slot`.
  std::optional<FrameState> frame_at(uint64_t call, uint64_t slot) {
    const FrameSite site = stepper_.locate(call, false);
    if (!site.in_module() || site.rule.kind != RuleKind::offsets ||
        site.rule.return_register != FrameRule::kOnStack) {
      return std::nullopt;
    }
    FrameState frame{leaf_.snapshot, Registers::from_sp_and_pc(sp_, call), false};
    if (site.rule.cfa_register == kFramePointer) {
      const std::optional<int64_t> distance =
          site.mapping->module->frame_pointer_distance({call - site.mapping->bias}, false);
      if (distance) frame.registers.set(kFramePointer, sp_ + static_cast<uint64_t>(*distance));
    }
    uint64_t base = 0;
    const bool fits =
        frame.get(site.rule.cfa_register, base) &&
        base + static_cast<uint64_t>(int64_t{site.rule.cfa_offset} + site.rule.return_offset) == slot;
    return fits ? std::optional(frame) : std::nullopt;
  }

  // Whether the frames above it unwind, and agree with their own calls.
  bool is_live(FrameState frame) {
    FrameSite site = stepper_.locate(frame);
    for (int depth = 0; depth < kCheckedCallers; ++depth) {
      const FrameSite below = site;
      const std::optional<uint64_t> callee = CallTargets::start_of_function(site, frame.registers.pc());
      if (!stepper_.step(frame, site, true)) return stepper_.stop_cause() != Truncation::implausible_frame;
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
  LeafCallCache& cache_;
  const FrameState& leaf_;
  uint64_t sp_;
};

}  // namespace

const std::vector<uint64_t>& LeafCallCache::calls_to(const Stepper& stepper, uint64_t function,
                                                     uint64_t leaf) {
  if (entries_.size() >= kMaxLeafCallEntries) entries_.clear();
  Entry& entry = entries_[{stepper.space().version(), function, leaf}];
  // The answer changes when the loader binds a call, so it is worked out again, ever more rarely.
  if (std::has_single_bit(++entry.uses)) entry.calls = find_calls_to(stepper, function, leaf);
  return entry.calls;
}

std::optional<RecoveredLink> recover_link_register(Stepper& stepper, LeafCallCache& cache,
                                                   const FrameState& state, const FrameSite& site) {
  if (site.rule.cfa_register != kStackPointer || site.rule.cfa_is_least) return std::nullopt;
  const uint64_t sp = state.registers.sp() + static_cast<uint64_t>(site.rule.cfa_offset);
  return CallerScan(stepper, cache, state, sp).run();
}

}  // namespace prof::unwinding
