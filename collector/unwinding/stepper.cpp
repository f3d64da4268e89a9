#include "collector/unwinding/stepper.h"

#include <dwarf.h>

#include <bit>

#include "collector/unwinding/callees.h"
#include "collector/unwinding/go_frames.h"

namespace prof::unwinding {
namespace {

bool uses_frame_pointer(const DwarfExpression& expression) {
  return std::ranges::count(expression, DW_OP_breg0 + int{kFramePointer}, &Dwarf_Op::atom) > 0;
}

// The return address, if the frame is as it was on entry.
bool read_entry_return_address(FrameState& state, uint64_t& word) {
  return kHasLinkRegister ? state.get(kLinkRegister, word) : state.read(state.registers.sp(), word);
}

}  // namespace

bool Stepper::is_return_address(uint64_t word) {
  const FrameSite site = locate(without_signature(word), false);
  return site.mapping != nullptr && site.rule.can_be_returned_to;
}

bool Stepper::stop_at_unreadable(const FrameState& state, uint64_t address) {
  const Snapshot& snapshot = *state.snapshot;
  const bool past_top = snapshot.stack_top.value != 0 && address >= snapshot.stack_top.value &&
                        snapshot.stack.holds(state.registers.sp());
  return stop(past_top ? Truncation::implausible_frame : Truncation::stack_not_copied);
}

bool Stepper::step_by_offsets(FrameState& state, const FrameRule& rule) {
  Registers& registers = state.registers;
  const uint64_t sp = registers.sp();
  uint64_t cfa = sp;
  if (rule.cfa_register != kStackPointer && !state.get(rule.cfa_register, cfa)) {
    return stop(Truncation::unknown_register);
  }
  if (const uint64_t slot = cfa + static_cast<uint64_t>(rule.cfa_slot);
      rule.cfa_is_loaded && !state.read(slot, cfa))
    return stop_at_unreadable(state, slot);
  cfa += static_cast<uint64_t>(rule.cfa_offset);
  uint64_t pc = 0;
  if (rule.return_register != FrameRule::kOnStack) {
    if (!state.get(rule.return_register, pc)) return stop(Truncation::unknown_register);
  } else if (const uint64_t slot = cfa + static_cast<uint64_t>(rule.return_offset); !state.read(slot, pc)) {
    return stop_at_unreadable(state, slot);
  } else if (rule.cfa_register == kStackPointer && !rule.cfa_is_loaded &&
             int64_t{rule.cfa_offset} + rule.return_offset < (state.interrupted ? -kRedZoneBytes : 0)) {
    return stop(Truncation::implausible_frame);
  }
  for (unsigned mask = rule.saved_mask; mask != 0; mask &= mask - 1) {
    const int index = std::countr_zero(mask);
    const int16_t offset = rule.saved_at[index];
    const uint64_t slot = cfa + static_cast<uint64_t>(offset);
    uint64_t value = 0;
    if (offset != FrameRule::kLost && state.read(slot, value)) {
      registers.set(kCalleeSaved[index], value);
    } else if (offset == FrameRule::kLost || slot >= sp) {  // below, an epilogue has already popped it
      registers.forget(kCalleeSaved[index]);
    }
  }
  registers.values[kStackPointer] = cfa;
  registers.values[kProgramCounter] = without_signature(pc);
  registers.known &= kKnownAfterCall;
  state.interrupted = rule.interrupts_caller;
  return true;
}

bool Stepper::step_by_expressions(FrameState& state, const FrameRule& general, const ExpressionRule& rule) {
  state.lacked_register.reset();
  const std::optional<uint64_t> cfa = evaluate(rule.cfa, state, 0);
  const std::optional<uint64_t> pc =
      cfa ? evaluate(rule.registers[kProgramCounter], state, *cfa) : std::nullopt;
  if (!pc) return stop(state.lacked_register ? Truncation::unknown_register : Truncation::stack_not_copied);

  Registers caller = state.registers;
  caller.known &= kKnownAfterCall;
  caller.set(kStackPointer, *cfa);
  caller.set(kProgramCounter, without_signature(*pc));
  // In the epilogue of a realigned frame, gcc leaves the rules that use the frame pointer in force after it
  // has been restored.
  const uint64_t frame = state.registers.values[kFramePointer];
  const bool frame_released = state.registers.has(kFramePointer) && *cfa > state.registers.sp() &&
                              (frame < state.registers.sp() || frame >= *cfa);
  for (unsigned number = 0; number < kProgramCounter; ++number) {
    if (rule.registers[number].empty()) continue;
    if (frame_released && uses_frame_pointer(rule.registers[number])) continue;
    if (const std::optional<uint64_t> value = evaluate(rule.registers[number], state, *cfa)) {
      caller.set(number, *value);
    } else if (number == kStackPointer) {
      return stop(Truncation::unknown_register);
    } else {
      caller.forget(number);
    }
  }
  state.registers = caller;
  state.interrupted = general.interrupts_caller;
  return true;
}

// The interrupted code's link register has a frame of its own.
bool Stepper::step_over_injected_call(FrameState& state, const FrameRule& rule) {
  if (!step_by_offsets(state, rule)) return false;
  const uint64_t sp = state.registers.sp();
  uint64_t link = 0;
  if (!state.read(sp, link)) return stop_at_unreadable(state, sp);
  if (kHasLinkRegister) state.registers.set(kLinkRegister, link);
  state.registers.set(kStackPointer, sp + 16);
  return true;
}

bool Stepper::step_over_signal(FrameState& state) {
  std::array<uint64_t, kRegisterCount> saved{};
  for (size_t i = 0; i < saved.size(); ++i) {
    const uint64_t address = state.registers.sp() + kSignalContextOffset + 8 * i;
    if (!state.read(address, saved[i])) return stop_at_unreadable(state, address);
  }
  state.registers = Registers::from_signal_context(saved.data());
  state.interrupted = true;
  return true;
}

void Stepper::settle_stack_pointer(FrameState& state) {
  const FrameSite site = locate(state);
  uint64_t frame = 0;
  if (!site.in_module() || !state.get(kFramePointer, frame)) return;
  const std::optional<int64_t> distance =
      site.mapping->module->frame_pointer_distance({state.registers.pc() - site.mapping->bias}, false);
  if (distance && frame - static_cast<uint64_t>(*distance) > state.registers.sp())
    state.registers.set(kStackPointer, frame - static_cast<uint64_t>(*distance));
}

bool Stepper::step_by_analysis(FrameState& state, const FrameRule& rule) {
  FrameState caller = state;
  const bool stepped = step_by_offsets(caller, rule);
  state.self_contained = caller.self_contained;
  state.lacked_register = caller.lacked_register;
  state.lacked_address = caller.lacked_address;
  if (!stepped) return false;
  const uint64_t sp = state.registers.sp();
  if ((caller.registers.sp() < sp && state.snapshot->is_one_stack(sp, caller.registers.sp() - 1)) ||
      !is_return_address(caller.registers.pc())) {
    return stop(Truncation::implausible_frame);
  }
  state = caller;
  if (rule.cfa_is_least) settle_stack_pointer(state);
  return true;
}

bool Stepper::step_by_frame_pointer(FrameState& state, Truncation failure) {
  uint64_t frame = 0;
  if (!state.get(kFramePointer, frame)) return stop(Truncation::unknown_register);
  const uint64_t sp = state.registers.sp();
  uint64_t caller_frame = 0;
  uint64_t pc = 0;
  if (frame % 8 != 0 || frame < sp || !state.snapshot->is_one_stack(sp, frame) ||
      !state.read(frame, caller_frame) || !state.read(frame + 8, pc)) {
    return stop(failure);
  }
  // Start-up code that jumps leaves a null record, as musl's does. Elsewhere than at the bottom of a compiled
  // frame, zeros are more likely a sign that the register held no frame pointer.
  if (kHasLinkRegister && pc == 0 && caller_frame == 0 && frame == sp &&
      failure == Truncation::no_unwind_rule)
    return stop(Truncation::none);
  pc = without_signature(pc);
  const FrameSite caller = locate(pc, false);
  if (pc == 0 || !caller.rule.can_be_returned_to) return stop(failure);
  // Code that leaves the frame pointer alone would seem to have been called by its caller's caller.
  if (failure == Truncation::no_unwind_rule && caller.in_module() && !caller.rule.planted &&
      !callees_.of(*this, caller, pc).include(state.registers.pc() - (state.interrupted ? 0 : 1))) {
    return stop(failure);
  }
  state.registers = Registers::from_sp_and_pc(frame + 16, pc);
  state.registers.set(kFramePointer, caller_frame);
  state.interrupted = false;
  state.from_frame_record = true;
  if (kHasLinkRegister) settle_stack_pointer(state);
  return true;
}

// Whether an interrupted function may have no frame record, so that the frame pointer would skip its caller.
bool Stepper::may_lack_frame(FrameState& state) {
  uint64_t word = 0;
  if (!read_entry_return_address(state, word)) return kHasLinkRegister;
  uint64_t frame = 0;
  uint64_t recorded = 0;
  const bool is_recorded = kHasLinkRegister && state.get(kFramePointer, frame) &&
                           state.read(frame + 8, recorded) && recorded == word;
  return !is_recorded && is_return_address(word);
}

bool Stepper::step_without_tables(FrameState& state, const FrameRule& rule) {
  if (rule.kind == RuleKind::offsets) {
    if (step_by_analysis(state, rule)) return true;
    // If a sure rule led to unknown code, the mappings may be out of date. The frame pointer would skip it.
    if (rule.source == RuleSource::analysis) {
      return stop_cause_ == Truncation::implausible_frame && rule.cfa_register == kStackPointer &&
                     !rule.cfa_is_loaded
                 ? step_by_offsets(state, rule)
                 : rule.cfa_register == kFramePointer && step_by_frame_pointer(state, stop_cause_);
    }
  }
  if (state.interrupted && may_lack_frame(state)) return stop(Truncation::no_unwind_rule);
  return step_by_frame_pointer(state, Truncation::no_unwind_rule);
}

bool Stepper::step_otherwise(FrameState& state, const FrameSite& site) {
  if (!site.in_module()) return step_in_generated_code(state);
  state.from_frame_record = false;
  switch (site.rule.kind) {
    case RuleKind::offsets:
      return site.rule.source == RuleSource::tables ? step_by_offsets(state, site.rule)
                                                    : step_without_tables(state, site.rule);
    case RuleKind::expressions: {
      const ElfAddress pc{state.registers.pc() - site.mapping->bias};
      return step_by_expressions(state, site.rule,
                                 site.mapping->module->expressions_at(pc, state.interrupted));
    }
    case RuleKind::signal_frame:
      return step_over_signal(state);
    case RuleKind::injected_call:
      return step_over_injected_call(state, site.rule);
    case RuleKind::root:
      return stop(Truncation::none);
    case RuleKind::switched_stack:
      return stop(Truncation::switched_stack);
    case RuleKind::go_switch:
      return step_over_go_switch(*this, state, site) || stop(Truncation::switched_stack);
    case RuleKind::after_clone: {
      uint64_t result = 0;  // unknown in a waiting thread, and only the old one waits here
      return state.get(kResultRegister, result) && result == 0 ? stop(Truncation::none)
                                                               : step_by_offsets(state, site.rule);
    }
    default:
      return step_without_tables(state, site.rule);
  }
}

}  // namespace prof::unwinding
