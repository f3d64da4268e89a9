#include "collector/unwinding/go_frames.h"

#include "collector/unwinding/call_targets.h"

namespace prof::unwinding {
namespace {

// As much as the library copies below the frame record.
constexpr uint64_t kMaxGoCallerBytes = 1024;

// Go keeps the return address at the bottom of the frame where there is a link register.
FrameRule go_frame_rule(int32_t size) {
  if (!kHasLinkRegister) return FrameRule::on_stack(size + 8, -8);
  return size == 0 ? FrameRule::at_entry() : FrameRule::on_stack(size, static_cast<ReturnOffset>(-size));
}

std::optional<uint64_t> start_of_go_function(const FrameSite& site, uint64_t inside) {
  const auto function = site.mapping->module->function_at({inside - site.mapping->bias});
  return function ? std::optional(function->start.value + site.mapping->bias) : std::nullopt;
}

}  // namespace

std::optional<FrameRule> go_rule(const elf::GoTable& table, ElfAddress address, bool is_return_address) {
  const std::optional<elf::GoFunction> function = table.function_at(address);
  if (!function) return std::nullopt;
  const std::string& name = function->name;
  // The scheduler's stack begins anew at each mcall, and a new thread's in clone.
  if (function->begins_stack ||
      (is_return_address &&
       (name == "runtime.mcall" || name == "runtime.morestack" || name == "runtime.clone"))) {
    return FrameRule::of_kind(RuleKind::root);
  }
  // cgocallback lays out a frame of the same size on both of its stacks.
  if (function->switches_stack && !(is_return_address && name == "runtime.cgocallback")) {
    return FrameRule::of_kind(kHasLinkRegister ? RuleKind::switched_stack : RuleKind::go_switch);
  }
  const std::optional<int32_t> size = table.frame_size(*function, address);
  if (!size) return std::nullopt;
  FrameRule rule = go_frame_rule(*size);
  // Go preserves no register but the frame pointer, and the table does not say when that has been saved. In
  // an interrupted frame it may therefore be left pointing to that frame's own record.
  for (size_t i = kHasLinkRegister ? 0 : 1; i < kCalleeSaved.size(); ++i) rule.save(i, FrameRule::kLost);
  if (!kHasLinkRegister && is_return_address && *size > 0) rule.save(0, -16);
  // A signal handler makes the interrupted code appear to have called these.
  rule.interrupts_caller = name == "runtime.asyncPreempt" || name == "runtime.sigpanic";
  if (kHasLinkRegister && rule.interrupts_caller) rule.kind = RuleKind::injected_call;
  return rule;
}

// The switch leaves the frame pointer alone. From Go 1.21 it points to the function's own record. Before, it
// points to the caller's, and the return address lies as far below as the caller's frame is large.
bool step_over_go_switch(Stepper& stepper, FrameState& state, const FrameSite& site) {
  const uint64_t sp = state.registers.sp();
  const std::optional<uint64_t> function =
      start_of_go_function(site, state.registers.pc() - (state.interrupted ? 0 : 1));
  uint64_t frame = 0;
  if (!function || !state.get(kFramePointer, frame)) return false;
  if (frame < sp && state.snapshot->is_one_stack(frame, sp) && !state.read(frame, frame)) return false;
  uint64_t outer_frame = 0;
  uint64_t outer_pc = 0;
  if (!state.read(frame, outer_frame) || !state.read(frame + 8, outer_pc)) return false;

  const auto leave = [&](uint64_t caller_sp, uint64_t pc, uint64_t caller_frame) {
    state.registers = Registers::from_sp_and_pc(caller_sp, pc);
    state.registers.set(kFramePointer, caller_frame);
    state.interrupted = false;
    return true;
  };
  const CallTargets targets(stepper);
  const std::optional<uint64_t> owner = targets.call_target(stepper.locate(outer_pc, false), outer_pc);
  if (owner == function) return leave(frame + 16, outer_pc, outer_frame);

  // Earlier calls from other frames at this depth have left their return addresses too.
  std::optional<std::pair<uint64_t, uint64_t>> found;
  for (uint64_t slot = frame - 8, word = 0;
       frame - slot <= kMaxGoCallerBytes && state.snapshot->read(slot, word); slot -= 8) {
    const FrameSite caller = stepper.locate(word, false);
    if (!caller.in_module() || caller.rule.kind != RuleKind::offsets ||
        slot + static_cast<uint64_t>(caller.rule.cfa_offset) != frame + 8 ||
        targets.call_target(caller, word) != function ||
        (owner && start_of_go_function(caller, word - 1) != owner)) {
      continue;
    }
    if (found) return false;
    found = {slot + 8, word};
  }
  state.self_contained = false;
  return found && leave(found->first, found->second, frame);
}

}  // namespace prof::unwinding
