// The part of the Stepper for code that no ELF file holds.
#include "collector/unwinding/callees.h"
#include "collector/unwinding/generated/generated_code.h"
#include "collector/unwinding/stepper.h"

namespace prof::unwinding {
namespace {

// A longer way to the frame record is not searched for return addresses.
constexpr uint64_t kMaxScannedFrameBytes = 64 << 10;
// Where HotSpot's interpreter keeps its caller's stack pointer, below its own CFA.
constexpr uint64_t kSenderSpSlot = 24;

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

// Changes the registers only if the step leads to a caller that can be believed, or to code that is not known yet.
template <class Step>
bool Stepper::try_generated_step(FrameState& state, Step step) {
  FrameState caller = state;
  const bool stepped = step(caller);
  state.self_contained = caller.self_contained;
  if (!stepped) return false;
  const uint64_t pc = caller.registers.pc();
  const uint64_t sp = state.registers.sp();
  if (caller.registers.sp() < sp && state.snapshot->is_one_stack(sp, caller.registers.sp() - 1)) return false;
  if (!caller.interrupted && !(may_be_code(*state.snapshot, pc) && may_have_entered_generated_code(pc))) return false;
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
  const uint64_t sp = state.registers.sp();
  uint64_t sender_sp = 0;
  if (follows_record && rule.cfa_register == kStackPointer && state.read(sp - kSenderSpSlot, sender_sp) &&
      sender_sp - sp - 1 < kMaxScannedFrameBytes && sender_sp % 8 == 0) {
    FrameState other = state;
    other.registers.set(kStackPointer, sender_sp);
    if (try_generated_step(other, step) && is_return_address(other.registers.pc())) {
      FrameState plain = state;
      if (try_generated_step(plain, step) && is_return_address(plain.registers.pc())) return false;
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
  const bool interrupted = state.interrupted;
  const uint64_t pc = state.registers.pc();

  // No frame can lie before the record if no return address does. This spares most runtimes a look at the code.
  if (!(kHasLinkRegister && interrupted) &&
      !any_word_below_record(state, [this](uint64_t word) { return is_return_address(word); }) &&
      try_generated_step(state, by_frame_pointer)) {
    return true;
  }

  if (interrupted) state.self_contained = false;  // the code may change
  const uint64_t inside = interrupted ? pc : pc - 1;
  if (FrameTable* table = code->table_for(inside, options_.time_ns, space_, options_.read_code)) {
    const FrameRule rule = table->rule_at(inside);
    if (rule.kind == RuleKind::root) return stop(Truncation::none);
    if (rule.kind == RuleKind::offsets && step_by_generated_rule(state, rule, false)) return true;
    const auto by_expressions = [&](FrameState& frame) {
      return step_by_expressions(frame, rule, table->expressions_of(rule));
    };
    if (rule.kind == RuleKind::expressions && try_generated_step(state, by_expressions)) return true;
  }

  const FrameRule rule = code->instructions().rule_at(pc, interrupted, options_.read_code);
  if (rule.kind == RuleKind::offsets && rule.source == RuleSource::analysis) {
    stop_cause_ = Truncation::none;
    if (step_by_generated_rule(state, rule, follows_record)) return true;
    const bool lacks_input = stop_cause_ == Truncation::unknown_register || stop_cause_ == Truncation::stack_not_copied;
    return stop(lacks_input ? stop_cause_ : Truncation::no_frame_pointer);
  }
  // An interpreter's jump looks the same as a tail call, so this is no way into native code, whose old return
  // addresses lie all over the stack. A link register always holds a return address, and so proves nothing.
  if (rule.kind == RuleKind::offsets && rule.return_register != kLinkRegister) {
    FrameState caller = state;
    if (step_by_analysis(caller, rule) && !locate(caller).in_module()) {
      state = caller;
      state.is_guessed = true;
      return true;
    }
  }

  // If the code has left the frame pointer alone, the step would skip the native frame that entered it.
  const auto is_entrance = [this](uint64_t word) {
    const FrameSite site = locate(word, false);
    return site.in_module() && !site.rule.planted && may_have_entered_generated_code(word);
  };
  if (!any_word_below_record(state, is_entrance) && try_generated_step(state, by_frame_pointer)) {
    state.is_guessed = true;
    return true;
  }
  return stop(code->instructions().holds(pc, options_.read_code) ? Truncation::no_frame_pointer
                                                                 : Truncation::code_not_read);
}

}  // namespace prof::unwinding
