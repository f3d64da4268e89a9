#include "collector/unwinding/cfi_decoder.h"

#include <dwarf.h>

namespace prof::unwinding {
namespace {

// Real expressions have a dozen operations at most.
constexpr size_t kMaxExpressionLength = 64;

DwarfExpression copy_expression(std::span<const Dwarf_Op> operations) {
  if (operations.size() > kMaxExpressionLength) return {Dwarf_Op{}};  // which cannot be evaluated
  return {operations.begin(), operations.end()};
}

// Where a row says that the caller's value of a register is.
struct RegisterLocation {
  RegisterLocation(Dwarf_Frame* row, int number) {
    Dwarf_Op* found = nullptr;
    size_t count = 0;
    if (dwarf_frame_register(row, number, storage.data(), &found, &count) != 0) return;
    operations = {found, count};
    undefined = count == 0 && found != nullptr;
  }
  RegisterLocation(const RegisterLocation&) = delete;

  bool is(uint8_t first, uint8_t second) const {
    return operations.size() == 2 && operations[0].atom == first && operations[1].atom == second;
  }
  bool is_cfa() const { return operations.empty() || is(DW_OP_call_frame_cfa, DW_OP_stack_value); }

  std::optional<int64_t> offset_from_cfa() const {
    if (operations.size() == 1 && operations[0].atom == DW_OP_call_frame_cfa) return 0;
    if (!is(DW_OP_call_frame_cfa, DW_OP_plus_uconst)) return std::nullopt;
    return static_cast<int64_t>(operations[1].number);
  }

  DwarfExpression value_expression() const {
    DwarfExpression expression = copy_expression(operations);
    if (expression.empty()) return expression;
    if (expression.back().atom == DW_OP_stack_value) {
      expression.pop_back();
    } else if (expression.back().atom != DW_OP_regx) {
      expression.push_back({DW_OP_deref});
    }
    return expression;
  }

  std::array<Dwarf_Op, 3> storage{};
  std::span<const Dwarf_Op> operations;  // perhaps in `storage`; empty if the row does not say
  // libdw also calls an untouched rbx undefined, so trust this only for the return address.
  bool undefined = false;
};

// Where there is no red zone, a signal overwrites a slot as soon as an epilogue has popped it.
bool is_popped(const FrameRule& rule, int64_t offset) {
  return kRedZoneBytes == 0 && rule.cfa_register == kStackPointer && offset < -int64_t{rule.cfa_offset};
}

std::optional<FrameRule> rule_of_offsets(Dwarf_Frame* row, std::span<const Dwarf_Op> cfa,
                                         const RegisterLocation& return_address) {
  if (cfa.size() != 1 || cfa[0].atom != DW_OP_bregx || cfa[0].number >= kRegisterCount ||
      !std::in_range<int32_t>(static_cast<int64_t>(cfa[0].number2)) ||
      !RegisterLocation(row, kStackPointer).is_cfa()) {
    return std::nullopt;
  }
  FrameRule rule = FrameRule::on_stack(static_cast<int32_t>(cfa[0].number2), 0);
  rule.cfa_register = static_cast<uint8_t>(cfa[0].number);
  const std::optional<int64_t> slot = return_address.offset_from_cfa();
  if (return_address.operations.empty() || (slot && is_popped(rule, *slot))) {
    rule.return_register = kLinkRegister;
  } else if (slot && std::in_range<ReturnOffset>(*slot)) {
    rule.return_offset = static_cast<ReturnOffset>(*slot);
  } else {
    return std::nullopt;
  }
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) {
    const RegisterLocation location(row, kCalleeSaved[i]);
    if (location.operations.empty()) continue;
    const std::optional<int64_t> offset = location.offset_from_cfa();
    if (!offset || *offset <= FrameRule::kLost || *offset > INT16_MAX) return std::nullopt;
    if (!is_popped(rule, *offset)) rule.save(i, static_cast<int16_t>(*offset));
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
  if (return_address.undefined) return FrameRule::of_kind(RuleKind::root);
  Dwarf_Op* cfa = nullptr;
  size_t cfa_length = 0;
  const bool in_link_register = return_address.operations.empty();
  if ((in_link_register && !kHasLinkRegister) || dwarf_frame_cfa(row, &cfa, &cfa_length) != 0 ||
      cfa_length == 0)
    return {};

  std::optional<FrameRule> rule = rule_of_offsets(row, {cfa, cfa_length}, return_address);
  if (!rule) {
    rule = FrameRule{.kind = RuleKind::expressions, .cfa_offset = static_cast<int32_t>(expressions.size())};
    ExpressionRule& general = expressions.emplace_back();
    general.cfa = copy_expression({cfa, cfa_length});
    for (int number = 0; number < kProgramCounter; ++number) {
      if (number != return_column)
        general.registers[number] = RegisterLocation(row, number).value_expression();
    }
    general.registers[kProgramCounter] =
        in_link_register ? DwarfExpression{{DW_OP_regx, kLinkRegister}} : return_address.value_expression();
  }
  rule->interrupts_caller = signal_frame;
  return *rule;
}

}  // namespace prof::unwinding
