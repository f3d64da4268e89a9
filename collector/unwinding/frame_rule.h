#pragma once

#include <array>
#include <cstdint>

#include "collector/unwinding/registers_x86_64.h"

namespace prof::unwinding {

enum class RuleKind : uint8_t {
  none,          // nothing is known; the frame pointer may still lead to the caller
  offsets,       // the common case: the CFA is a register plus a constant, and registers lie near it
  expressions,   // any other unwind information; see ExpressionRule
  signal_frame,  // the kernel's signal context lies at the stack pointer
  root,
  after_clone,     // the root in the new thread, `offsets` in the old one
  switched_stack,  // the code has left its caller's stack and says nothing of the way back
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
  uint8_t return_register = kOnStack;  // on the stack it lies just below the CFA
  uint8_t saved_mask = 0;              // which of kCalleeSaved have an entry in saved_at
  bool can_be_returned_to = true;      // false when no call comes before a supposed return address
  bool planted : 1 = false;            // a return address that no call pushed, so 1 is not taken from it
  bool plain : 1 = false;              // is_plain(), noted when the rule is cached
  bool interrupts_caller = false;      // the caller's address is exact, not a return address
  int32_t cfa_offset = 0;              // for `expressions`, the index of the ExpressionRule
  std::array<int16_t, kCalleeSaved.size()> saved_at{};  // from the CFA, or kLost

  static constexpr FrameRule of_kind(RuleKind kind) { return {.kind = kind}; }
  static constexpr FrameRule above_sp(int32_t cfa_offset) {
    return {.kind = RuleKind::offsets, .cfa_offset = cfa_offset};
  }

  constexpr void save(size_t index, int16_t offset) {
    saved_mask |= static_cast<uint8_t>(1U << index);
    saved_at[index] = offset;
  }

  // Whether all that the rule reads lies between the stack pointer and the CFA.
  bool is_plain() const {
    const auto inside = [this](int offset) {
      return offset <= -8 && offset != kLost && -offset <= cfa_offset;
    };
    for (size_t index = 0; index < saved_at.size(); ++index) {
      if ((saved_mask >> index & 1) != 0 && !inside(saved_at[index])) return false;
    }
    return kind == RuleKind::offsets && cfa_register == kStackPointer && return_register == kOnStack &&
           !interrupts_caller && inside(-8);
  }

  // What holds on entry to any function, and what unwind information says if its author wrote none.
  bool is_entry_state() const {
    return kind == RuleKind::offsets && cfa_register == kStackPointer && cfa_offset == 8 &&
           return_register == kOnStack;
  }
};

}  // namespace prof::unwinding
