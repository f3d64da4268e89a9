#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/frame_state.h"
#include "collector/unwinding/generated/code_copy.h"
#include "collector/unwinding/rule_cache.h"

namespace prof::unwinding {

class CalleeCache;
class GeneratedCode;

struct UnwindOptions {
  // Whether to take an address in no mapping for generated code and try its frame pointer. When false, the
  // walk stops there with Truncation::unmapped_code, so that the caller can refresh the mappings and retry.
  bool step_through_unmapped = false;
  // Used for generated code, and for GOT entries. It may be empty and it may fail.
  CodeReader read_code;
  // The process's. Without it, generated code is taken to keep a frame pointer.
  GeneratedCode* generated = nullptr;
  int64_t time_ns = 0;  // of the sample
};

// Where a frame's code is, and what is known of it.
struct FrameSite {
  const CodeMapping* mapping = nullptr;
  FrameRule rule;

  bool in_module() const { return mapping != nullptr && mapping->module != nullptr; }
};

// Takes a walk from one frame to its caller.
class Stepper {
 public:
  Stepper(const AddressSpace& space, const UnwindOptions& options, RuleCache& rules, CalleeCache& callees)
      : space_(space), options_(options), rules_(rules), callees_(callees) {}

  [[gnu::always_inline]] FrameSite locate(const FrameState& state) {
    return locate(state.registers.pc(), state.interrupted);
  }

  [[gnu::always_inline]] FrameSite locate(uint64_t pc, bool interrupted) {
    const RuntimeAddress inside{interrupted ? pc : pc - 1};
    if (recent_ == nullptr || inside < recent_->start || inside >= recent_->end)
      recent_ = space_.find(inside);
    if (recent_ == nullptr || !recent_->module) return {recent_};
    return {recent_, rules_.rule_at(*recent_->module, ElfAddress{pc - recent_->bias}, interrupted)};
  }

  // Moves the state to the caller and returns true, or returns false and leaves the reason in stop_cause().
  [[gnu::always_inline]] bool step(FrameState& state, const FrameSite& site) {
    if (site.rule.kind == RuleKind::offsets && site.rule.source == RuleSource::tables && !state.interrupted) {
      state.from_frame_record = false;
      return step_over_plain_frame(state, site.rule) || step_by_offsets(state, site.rule);
    }
    return step_otherwise(state, site);
  }

  // By a rule that may be wrong. Changes the registers only if it leads to a return address further up.
  bool step_by_analysis(FrameState& state, const FrameRule& rule);

  // A frame record that lies at the bottom of its frame does not tell where the caller's frame begins. The
  // caller's own frame pointer does, if the caller keeps one.
  void settle_stack_pointer(FrameState& state);

  // Nearly every step: one check of bounds covers all that it reads. Changes nothing if it returns false.
  [[gnu::always_inline]] static bool step_over_plain_frame(FrameState& state, const FrameRule& rule) {
    Registers& registers = state.registers;
    const MemorySpan& stack = state.snapshot->stack;
    const uint64_t sp = registers.sp();
    const auto size = static_cast<uint64_t>(rule.cfa_offset);
    if (!rule.plain || !state.snapshot->holds_exactly(sp, size)) return false;
    const std::byte* cfa = stack.bytes.data() + (sp - stack.start.value) + size;
    RegisterMask known = registers.known;
    for (unsigned mask = rule.saved_mask; mask != 0; mask &= mask - 1) {
      const int index = std::countr_zero(mask);
      std::memcpy(&registers.values[kCalleeSaved[index]], cfa + rule.saved_at[index], sizeof(uint64_t));
      known |= mask_of(kCalleeSaved[index]);
    }
    uint64_t return_address = 0;
    std::memcpy(&return_address, cfa + rule.plain_return_offset(), sizeof return_address);
    registers.values[kProgramCounter] = without_signature(return_address);
    registers.values[kStackPointer] = sp + size;
    registers.known = known & kKnownAfterCall;
    return true;
  }

  Truncation stop_cause() const { return stop_cause_; }  // `none` at a root

  const AddressSpace& space() const { return space_; }
  const UnwindOptions& options() const { return options_; }
  CalleeCache& callee_cache() { return callees_; }

  // Whether a call in known code may have left this word.
  bool is_return_address(uint64_t word);

 private:
  bool stop(Truncation cause) {
    stop_cause_ = cause;
    return false;
  }

  bool step_by_offsets(FrameState& state, const FrameRule& rule);
  bool step_otherwise(FrameState& state, const FrameSite& site);
  bool step_by_expressions(FrameState& state, const FrameRule& general, const ExpressionRule& rule);
  bool step_over_injected_call(FrameState& state, const FrameRule& rule);
  bool step_over_signal(FrameState& state);
  bool step_by_frame_pointer(FrameState& state, Truncation failure);
  bool step_without_tables(FrameState& state, const FrameRule& rule);
  bool may_lack_frame(FrameState& state);
  bool stop_at_unreadable(const FrameState& state, uint64_t address);

  // generated/generated_step.cpp
  bool step_in_generated_code(FrameState& state);
  bool step_by_generated_rule(FrameState& state, const FrameRule& rule, bool follows_record);
  template <class Step>
  bool try_generated_step(FrameState& state, Step step);
  bool may_have_entered_generated_code(uint64_t return_address);

  const AddressSpace& space_;
  const UnwindOptions& options_;
  RuleCache& rules_;
  CalleeCache& callees_;
  const CodeMapping* recent_ = nullptr;
  Truncation stop_cause_ = Truncation::none;
};

}  // namespace prof::unwinding
