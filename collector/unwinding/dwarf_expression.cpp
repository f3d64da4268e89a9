#include "collector/unwinding/dwarf_expression.h"

#include <dwarf.h>

#include <utility>

namespace prof::unwinding {
namespace {

std::optional<uint64_t> apply_binary_operation(uint8_t code, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left);
  const auto signed_right = static_cast<int64_t>(right);
  switch (code) {
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_xor:
      return left ^ right;
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_shl:
      return right < 64 ? left << right : 0;
    case DW_OP_shr:
      return right < 64 ? left >> right : 0;
    case DW_OP_shra:
      return signed_left >> (right < 64 ? right : 63);
    case DW_OP_eq:
      return left == right;
    case DW_OP_ne:
      return left != right;
    case DW_OP_ge:
      return signed_left >= signed_right;
    case DW_OP_gt:
      return signed_left > signed_right;
    case DW_OP_le:
      return signed_left <= signed_right;
    case DW_OP_lt:
      return signed_left < signed_right;
    default:
      return std::nullopt;
  }
}

class ExpressionMachine {
 public:
  ExpressionMachine(FrameState& state, uint64_t cfa) : state_(state), cfa_(cfa) {}

  std::optional<uint64_t> result() { return depth_ > 0 ? std::optional(top()) : std::nullopt; }

  bool run(const Dwarf_Op& operation) {
    const uint8_t code = operation.atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return push(code - DW_OP_lit0);
    if (code >= DW_OP_const1u && code <= DW_OP_consts) return push(operation.number);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      return push_register(code - DW_OP_breg0, operation.number);
    switch (code) {
      case DW_OP_nop:
        return true;
      case DW_OP_call_frame_cfa:
        return push(cfa_);
      case DW_OP_bregx:
        return push_register(operation.number, operation.number2);
      case DW_OP_regx:
        return push_register(operation.number, 0);
      case DW_OP_dup:
        return pick(0);
      case DW_OP_over:
        return pick(1);
      case DW_OP_pick:
        return pick(operation.number);
      default:
        return depth_ > 0 && change_top(operation);
    }
  }

 private:
  uint64_t& top() { return stack_[depth_ - 1]; }
  bool pick(uint64_t index) { return index < depth_ && push(stack_[depth_ - 1 - index]); }

  bool push(uint64_t value) {
    if (depth_ == stack_.size()) return false;
    stack_[depth_++] = value;
    return true;
  }

  bool push_register(uint64_t number, uint64_t offset) {
    if (number >= kRegisterCount) {
      const std::optional<uint64_t> constant = constant_register(number);
      return constant && push(*constant + offset);
    }
    uint64_t value = 0;
    return state_.get(static_cast<unsigned>(number), value) && push(value + offset);
  }

  bool change_top(const Dwarf_Op& operation) {
    switch (operation.atom) {
      case DW_OP_deref:
        return state_.read(top(), top());
      case DW_OP_plus_uconst:
        top() += operation.number;
        return true;
      case DW_OP_neg:
        top() = 0 - top();
        return true;
      case DW_OP_not:
        top() = ~top();
        return true;
      case DW_OP_drop:
        --depth_;
        return true;
      default:
        break;
    }
    if (depth_ < 2) return false;
    if (operation.atom == DW_OP_swap) {
      std::swap(top(), stack_[depth_ - 2]);
      return true;
    }
    const std::optional<uint64_t> value = apply_binary_operation(operation.atom, stack_[depth_ - 2], top());
    depth_ -= 2;
    return value && push(*value);
  }

  FrameState& state_;
  uint64_t cfa_;
  std::array<uint64_t, 16> stack_{};  // the longest real expressions, those of PLTs, need 4
  size_t depth_ = 0;
};

}  // namespace

std::optional<uint64_t> evaluate(const DwarfExpression& expression, FrameState& state, uint64_t cfa) {
  ExpressionMachine machine(state, cfa);
  for (const Dwarf_Op& operation : expression) {
    if (!machine.run(operation)) return std::nullopt;
  }
  return machine.result();
}

}  // namespace prof::unwinding
