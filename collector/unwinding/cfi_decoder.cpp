#include "collector/unwinding/cfi_decoder.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <utility>

namespace prof {
namespace {

// Real expressions have a dozen operations at most.
constexpr size_t kMaxExpressionLength = 64;

// Where a row says that the caller's value of a register is.
class RegisterLocation {
 public:
  RegisterLocation(Dwarf_Frame* row, int number) {
    if (dwarf_frame_register(row, number, storage_.data(), &operations_, &count_) != 0) {
      operations_ = nullptr;
      count_ = 0;
    }
  }
  RegisterLocation(const RegisterLocation&) = delete;
  RegisterLocation& operator=(const RegisterLocation&) = delete;

  // libdw also calls an untouched rbx undefined, so only the return address may be taken at its word.
  bool unspecified() const { return count_ == 0; }
  bool undefined() const { return count_ == 0 && operations_ != nullptr; }

  bool is_cfa() const {
    return count_ == 0 || (count_ == 2 && operations_[0].atom == DW_OP_call_frame_cfa &&
                           operations_[1].atom == DW_OP_stack_value);
  }

  std::optional<int64_t> offset_from_cfa() const {
    if (count_ == 2 && operations_[0].atom == DW_OP_call_frame_cfa &&
        operations_[1].atom == DW_OP_plus_uconst) {
      return static_cast<int64_t>(operations_[1].number);
    }
    return std::nullopt;
  }

  DwarfExpression value_expression() const {
    DwarfExpression expression = copy(operations_, count_);
    if (expression.empty()) return expression;
    if (expression.back().code == DW_OP_stack_value) {
      expression.pop_back();
    } else if (expression.back().code != DW_OP_regx) {
      expression.push_back({DW_OP_deref});
    }
    return expression;
  }

  static DwarfExpression copy(const Dwarf_Op* operations, size_t count) {
    if (count > kMaxExpressionLength) return {DwarfOperation{}};  // which cannot be evaluated
    DwarfExpression expression;
    for (const Dwarf_Op& operation : std::span(operations, count)) {
      expression.push_back({operation.atom, operation.number, operation.number2});
    }
    return expression;
  }

 private:
  std::array<Dwarf_Op, 3> storage_{};
  Dwarf_Op* operations_ = nullptr;
  size_t count_ = 0;
};

std::optional<FrameRule> rule_of_offsets(Dwarf_Frame* row, std::span<const Dwarf_Op> cfa,
                                         const RegisterLocation& return_address) {
  if (cfa.size() != 1 || cfa[0].atom != DW_OP_bregx || cfa[0].number >= kRegisterCount ||
      !std::in_range<int32_t>(static_cast<int64_t>(cfa[0].number2)) ||
      return_address.offset_from_cfa() != -8 || !RegisterLocation(row, kStackPointer).is_cfa()) {
    return std::nullopt;
  }
  FrameRule rule = FrameRule::above_sp(static_cast<int32_t>(cfa[0].number2));
  rule.cfa_register = static_cast<uint8_t>(cfa[0].number);
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) {
    const RegisterLocation location(row, kCalleeSaved[i]);
    if (location.unspecified()) continue;
    const std::optional<int64_t> offset = location.offset_from_cfa();
    if (!offset || *offset <= FrameRule::kLost || *offset > INT16_MAX) return std::nullopt;
    rule.save(i, static_cast<int16_t>(*offset));
  }
  return rule;
}

}  // namespace

FrameRule decode_cfi(Dwarf_CFI* section, ElfAddress address, std::vector<ExpressionRule>& expressions) {
  Dwarf_Frame* row = nullptr;
  if (dwarf_cfi_addrframe(section, address.value, &row) != 0) return {};
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(row, &std::free);

  bool signal_frame = false;
  const int return_column = dwarf_frame_info(row, nullptr, nullptr, &signal_frame);
  if (return_column < 0) return {};
  const RegisterLocation return_address(row, return_column);
  if (return_address.undefined()) return FrameRule::of_kind(RuleKind::root);
  Dwarf_Op* cfa = nullptr;
  size_t cfa_length = 0;
  if (return_address.unspecified() || dwarf_frame_cfa(row, &cfa, &cfa_length) != 0 || cfa_length == 0)
    return {};

  std::optional<FrameRule> rule = rule_of_offsets(row, {cfa, cfa_length}, return_address);
  if (!rule) {
    rule = FrameRule{.kind = RuleKind::expressions, .cfa_offset = static_cast<int32_t>(expressions.size())};
    ExpressionRule& general = expressions.emplace_back();
    general.cfa = RegisterLocation::copy(cfa, cfa_length);
    for (int number = 0; number < kProgramCounter; ++number) {
      general.registers[number] = RegisterLocation(row, number).value_expression();
    }
    general.registers[kProgramCounter] = return_address.value_expression();
  }
  rule->interrupts_caller = signal_frame;
  return *rule;
}

}  // namespace prof
