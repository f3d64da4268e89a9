// The part of the Stepper for code that no ELF file holds.
#include "collector/unwinding/callees.h"
#include "collector/unwinding/generated/generated_code.h"
#include "collector/unwinding/stepper.h"

namespace prof::unwinding {
namespace {

// A longer way to the frame record is not searched for return addresses.
constexpr uint64_t kMaxScannedFrameBytes = 64 << 10;
// HotSpot's interpreter makes room in its caller's frame, and keeps the old stack pointer just below its
// frame record. Below that is its own stack pointer during a call, or the distance to it. The adapter between
// the two leaves the first copy of the return address behind.
std::optional<uint64_t> hotspot_sender_sp(FrameState& state) {
  const uint64_t sp = state.registers.sp();
  uint64_t sender_sp = 0;
  uint64_t last_sp = 0;
  uint64_t first_copy = 0;
  if (!state.read(sp - 24, sender_sp) || sender_sp - sp - 1 >= kMaxScannedFrameBytes || sender_sp % 8 != 0 ||
      !state.read(sp - 32, last_sp) || !state.read(sender_sp - 8, first_copy)) {
    return std::nullopt;
  }
  const bool is_interpreter = last_sp == 0 || sp - last_sp < kMaxScannedFrameBytes ||
                              -last_sp < kMaxScannedFrameBytes || first_copy == state.registers.pc();
  return is_interpreter ? std::optional(sender_sp) : std::nullopt;
}

// Whether the rule finds the caller where the frame pointer does.
bool agrees_with_frame_pointer(FrameState& state, const FrameRule& rule) {
  uint64_t frame = 0;
  return rule.cfa_register == kStackPointer && !rule.cfa_is_loaded && (rule.saved_mask & 1) != 0 &&
         state.get(kFramePointer, frame) &&
         frame == state.registers.sp() + static_cast<uint64_t>(int64_t{rule.cfa_offset} + rule.saved_at[0]);
}

// Whether a word from the stack pointer up to the frame record meets the condition, or cannot be read.
template <class Condition>
bool any_word_below_record(FrameState& state, Condition condition) {
  uint64_t frame = 0;
  if (!state.get(kFramePointer, frame) || frame - state.registers.sp() > kMaxScannedFrameBytes) return true;
  for (uint64_t slot = state.registers.sp(), word = 0; slot < frame; slot += sizeof word) {
    if (!state.read(slot, word) || condition(without_signature(word))) return true;
  }
  return false;
}

}  // namespace

bool Stepper::may_have_entered_generated_code(uint64_t return_address) {
  const FrameSite site = locate(return_address, false);
  if (!site.in_module() || site.rule.planted || site.rule.interrupts_caller) return true;
  return site.rule.can_be_returned_to && callees_.of(*this, site, return_address).may_be_generated;
}

// Changes the registers only if the step leads to a caller that can be believed, or to code that is not known
// yet.
template <class Step>
bool Stepper::try_generated_step(FrameState& state, Step step) {
  FrameState caller = state;
  const bool stepped = step(caller);
  state.self_contained = caller.self_contained;
  if (!stepped) return false;
  const uint64_t pc = caller.registers.pc();
  const uint64_t sp = state.registers.sp();
  if (caller.registers.sp() < sp && state.snapshot->is_one_stack(sp, caller.registers.sp() - 1)) return false;
  if (!caller.interrupted && !(may_be_code(*state.snapshot, pc) && may_have_entered_generated_code(pc)))
    return false;
  if (options_.step_through_unmapped && !caller.from_frame_record && locate(caller).mapping == nullptr &&
      !options_.generated->instructions().holds(pc, options_.read_code)) {
    return false;
  }
  state = caller;
  return true;
}

// A frame record does not tell where its caller's frame ends, if the callee has moved its arguments.
bool Stepper::step_by_generated_rule(FrameState& state, const FrameRule& rule, bool follows_record) {
  const auto step = [&](FrameState& frame) { return step_by_offsets(frame, rule); };
  if (follows_record && rule.cfa_register == kStackPointer && !agrees_with_frame_pointer(state, rule)) {
    FrameState other = state;
    const std::optional<uint64_t> sender_sp = hotspot_sender_sp(other);
    if (sender_sp) other.registers.set(kStackPointer, *sender_sp);
    if (sender_sp && try_generated_step(other, step) && is_return_address(other.registers.pc())) {
      state = other;
      return true;
    }
  }
  if (!try_generated_step(state, step)) return false;
  if (rule.cfa_is_least) settle_stack_pointer(state);
  state.from_frame_record = rule.cfa_register == kFramePointer || rule.cfa_is_least;
  return true;
}

bool Stepper::step_in_generated_code(FrameState& state) {
  const auto by_frame_pointer = [this](FrameState& frame) {
    return step_by_frame_pointer(frame, Truncation::no_frame_pointer);
  };
  GeneratedCode* code = options_.generated;
  if (code == nullptr) return by_frame_pointer(state);
  const bool follows_record = std::exchange(state.from_frame_record, false);
  state.lacked_register.reset();
  const bool interrupted = state.interrupted;
  const uint64_t pc = state.registers.pc();

  // No frame can lie before the record if no return address does. This spares most runtimes a look at the
  // code.
  if (!(kHasLinkRegister && interrupted) &&
      !any_word_below_record(state, [this](uint64_t word) { return is_return_address(word); }) &&
      try_generated_step(state, by_frame_pointer)) {
    return true;
  }

  const std::lock_guard lock(code->mutex());
  code->catch_up_with(options_.time_ns);
  if (interrupted) state.self_contained = false;  // the code may change
  const uint64_t inside = interrupted ? pc : pc - 1;
  if (FrameTable* table = code->table_for(inside, options_.time_ns, space_, options_.read_code)) {
    const std::lock_guard table_lock(table->mutex());
    const FrameRule rule = table->rule_at(inside);
    if (rule.kind == RuleKind::root) return stop(Truncation::none);
    if (rule.kind == RuleKind::offsets && step_by_generated_rule(state, rule, false)) return true;
    const auto by_expressions = [&](FrameState& frame) {
      return step_by_expressions(frame, rule, table->expressions_of(rule));
    };
    if (rule.kind == RuleKind::expressions && try_generated_step(state, by_expressions)) return true;
  }

  const FrameRule rule = code->instructions().rule_at(pc, interrupted, options_.read_code);
  if (rule.kind == RuleKind::offsets &&
      (rule.source == RuleSource::analysis || agrees_with_frame_pointer(state, rule))) {
    if (step_by_generated_rule(state, rule, follows_record)) return true;
  }
  // An interpreter's jump looks the same as a tail call, so this is no way into native code, whose old return
  // addresses lie all over the stack. A link register always holds a return address, and so proves nothing.
  if (rule.source == RuleSource::tail_call && interrupted && rule.return_register != kLinkRegister) {
    FrameState caller = state;
    if (step_by_analysis(caller, rule) && !locate(caller).in_module()) {
      state = caller;
      state.is_guessed = true;
      return true;
    }
  }

  // If the code has left the frame pointer alone, the step would skip frames: the native one that entered it,
  // or generated ones that have saved the same frame pointer.
  const auto shows_other_frame = [&, below = uint64_t{0}](uint64_t word) mutable {
    const FrameSite site = locate(word, false);
    if (std::exchange(below, word) == state.registers.values[kFramePointer] && site.mapping != nullptr &&
        !site.in_module())
      return word != pc && code->instructions().is_return_address(word, options_.read_code);
    return site.in_module() && !site.rule.planted && may_have_entered_generated_code(word);
  };
  if (!any_word_below_record(state, shows_other_frame) && try_generated_step(state, by_frame_pointer)) {
    state.is_guessed = true;
    return true;
  }
  if (state.lacked_register) return stop(Truncation::unknown_register);
  return stop(code->instructions().holds(pc, options_.read_code) ? Truncation::no_frame_pointer
                                                                 : Truncation::code_not_read);
}

}  // namespace prof::unwinding
