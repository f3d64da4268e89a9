#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {

// A value in terms of the registers and memory at the instruction where the analysis began.
struct SymbolicValue {
  static constexpr uint16_t kUnknown = UINT16_MAX;

  // A register's first value. Higher numbers stand for stack pointers that were computed on the way.
  uint16_t base = kUnknown;
  bool loaded = false;  // the word that lay at base + offset, not that sum itself
  int64_t offset = 0;

  bool is_sum() const { return base != kUnknown && !loaded; }
  SymbolicValue plus(int64_t amount) const {
    return is_sum() ? SymbolicValue{base, false, offset + amount} : SymbolicValue{};
  }
  friend bool operator==(const SymbolicValue&, const SymbolicValue&) = default;
};

// Follows what instructions do to the stack pointer, and to the registers saved on the stack.
class SymbolicMachine {
 public:
  SymbolicMachine();

  // A call is taken to return. A direct one may go to a private helper, which keeps whatever registers its
  // caller goes on to use; any other follows the ABI. Jumps and returns change nothing.
  void execute(const Instruction& instruction);

  SymbolicValue sp() const { return registers_[kStackPointer]; }
  SymbolicValue value_of(const Operand& operand) const;
  SymbolicValue load(SymbolicValue address) const;

  // Each gives the rule for the first instruction, supposing that now the function...
  std::optional<FrameRule> rule_at_return() const;                    // returns;
  std::optional<FrameRule> rule_at_jump(SymbolicValue target) const;  // jumps back to its caller;
  std::optional<FrameRule> rule_at_new_frame() const;                 // has just set the frame pointer.

  void clobber(RegisterMask mask);

 private:
  struct Store {
    SymbolicValue address;
    SymbolicValue value;
  };

  void assign(const Operand& operand, SymbolicValue value);
  void set_register(unsigned number, SymbolicValue value);
  void store(SymbolicValue address, SymbolicValue value);
  void pop(const Operand& operand);
  void move(const Instruction& instruction);

  std::array<SymbolicValue, kProgramCounter> registers_;
  std::vector<Store> stores_;
  std::vector<SymbolicValue> computed_;  // what each such stack pointer was set to
  bool has_called_ = false;
};

}  // namespace prof::unwinding
