#pragma once

#include <array>
#include <cstdint>

#include "collector/unwinding/registers.h"

namespace prof::unwinding {

enum class RuleKind : uint8_t {
  none,           // nothing is known; the frame pointer may still lead to the caller
  offsets,        // the common case: the CFA is a register plus a constant, and registers lie near it
  expressions,    // any other unwind information; see ExpressionRule
  signal_frame,   // the kernel's signal context lies at the stack pointer
  injected_call,  // `offsets`, after which a runtime's signal handler has pushed the link register
  root,
  after_clone,     // the root in the new thread, `offsets` in the old one
  switched_stack,  // the code has left its caller's stack and says nothing of the way back
  go_switch,       // the same in Go's runtime, where the frame pointer leads back
};

// How far a rule can be believed.
enum class RuleSource : uint8_t {
  tables,    // written by the compiler
  analysis,  // derived from the instructions; what it yields is checked
  tail_call  // derived by taking an indirect jump for a tail call
};

// How to get from the state at one address to the caller's. The CFA (canonical frame address) is the stack
// pointer before the call.
struct FrameRule {
  static constexpr uint8_t kOnStack = UINT8_MAX;
  static constexpr int16_t kLost = INT16_MIN;

  RuleKind kind = RuleKind::none;
  RuleSource source = RuleSource::tables;
  uint8_t cfa_register = kStackPointer;
  uint8_t return_register = kOnStack;
  SavedMask saved_mask = 0;            // which of kCalleeSaved have an entry in saved_at
  bool can_be_returned_to : 1 = true;  // false when no call comes before a supposed return address
  bool planted : 1 = false;            // a return address that no call pushed, so 1 is not taken from it
  bool plain : 1 = false;              // is_plain(), noted when the rule is cached
  bool interrupts_caller : 1 = false;  // the caller's address is exact, not a return address
  bool cfa_is_least : 1 = false;       // it comes from the frame record, above which the frame may go on
  bool cfa_is_loaded : 1 = false;      // its offset is added to the word at `cfa_slot` from the register
  ReturnOffset return_offset = 0;      // from the CFA, for a return address on the stack
  int32_t cfa_offset = 0;              // for `expressions`, the index of the ExpressionRule
  std::array<int16_t, kCalleeSaved.size()> saved_at{};  // from the CFA, or kLost
  int32_t cfa_slot = 0;

  static constexpr FrameRule of_kind(RuleKind kind) { return {.kind = kind}; }
  // These two find the CFA from the stack pointer, and say where the return address is.
  static constexpr FrameRule on_stack(int32_t cfa_offset, ReturnOffset return_offset) {
    return {.kind = RuleKind::offsets, .return_offset = return_offset, .cfa_offset = cfa_offset};
  }
  static constexpr FrameRule in_register(int32_t cfa_offset, uint8_t number) {
    return {.kind = RuleKind::offsets, .return_register = number, .cfa_offset = cfa_offset};
  }
  // What holds on entry to any function, and what unwind information says if its author wrote none.
  static constexpr FrameRule at_entry() {
    return kHasLinkRegister ? in_register(0, kLinkRegister) : on_stack(8, -8);
  }

  constexpr void save(size_t index, int16_t offset) {
    saved_mask |= static_cast<SavedMask>(1U << index);
    saved_at[index] = offset;
  }

  // A call that pushes leaves it in one place, which spares the walk a load at each frame.
  int plain_return_offset() const { return kHasLinkRegister ? return_offset : at_entry().return_offset; }

  // Whether all that the rule reads lies between the stack pointer and the CFA.
  bool is_plain() const {
    const auto inside = [this](int64_t offset) { return offset <= -8 && -offset <= cfa_offset; };
    for (size_t index = 0; index < saved_at.size(); ++index) {
      if ((saved_mask >> index & 1) != 0 && (saved_at[index] == kLost || !inside(saved_at[index])))
        return false;
    }
    return kind == RuleKind::offsets && cfa_register == kStackPointer && return_register == kOnStack &&
           !interrupts_caller && !cfa_is_loaded && inside(return_offset) &&
           return_offset == plain_return_offset();
  }

  bool is_entry_state() const {
    constexpr FrameRule kEntry = at_entry();
    return kind == kEntry.kind && cfa_register == kEntry.cfa_register && cfa_offset == kEntry.cfa_offset &&
           return_register == kEntry.return_register && return_offset == kEntry.return_offset &&
           !cfa_is_loaded;
  }
};

}  // namespace prof::unwinding
