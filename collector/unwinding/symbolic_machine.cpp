#include "collector/unwinding/symbolic_machine.h"

namespace prof::unwinding {
namespace {

// Saved registers come first. Later stores are spills, and remembering all would make each copy at a branch
// slow.
constexpr size_t kMaxRememberedStores = 48;

}  // namespace

SymbolicMachine::SymbolicMachine() {
  for (size_t number = 0; number < registers_.size(); ++number)
    registers_[number].base = static_cast<uint16_t>(number);
}

SymbolicValue SymbolicMachine::load(SymbolicValue address) const {
  if (!address.is_sum()) return {};
  for (const Store& earlier : stores_) {
    if (earlier.address == address) return earlier.value;
  }
  return {address.base, true, address.offset};
}

void SymbolicMachine::store(SymbolicValue address, SymbolicValue value) {
  if (!address.is_sum()) return;
  for (Store& earlier : stores_) {
    if (earlier.address == address) {
      earlier.value = value;
      return;
    }
  }
  if (stores_.size() < kMaxRememberedStores) stores_.push_back({address, value});
}

SymbolicValue SymbolicMachine::value_of(const Operand& operand) const {
  if (operand.kind == Operand::Kind::reg) return registers_[operand.reg];
  if (operand.kind == Operand::Kind::memory) return load(registers_[operand.reg].plus(operand.value));
  return {};
}

void SymbolicMachine::set_register(unsigned number, SymbolicValue value) {
  // What is pushed on a realigned stack must still be found again.
  if (number == kStackPointer && !value.is_sum()) {
    computed_.push_back(value);
    value = {static_cast<uint16_t>(kRegisterCount + computed_.size() - 1)};
  }
  registers_[number] = value;
}

void SymbolicMachine::assign(const Operand& operand, SymbolicValue value) {
  if (operand.kind == Operand::Kind::reg) set_register(operand.reg, value);
  if (operand.kind == Operand::Kind::memory) store(registers_[operand.reg].plus(operand.value), value);
}

void SymbolicMachine::pop(const Operand& operand) {
  const SymbolicValue value = load(sp());
  set_register(kStackPointer, sp().plus(8));
  assign(operand, value);
}

void SymbolicMachine::clobber(RegisterMask mask) {
  for (unsigned number = 0; number < registers_.size(); ++number) {
    if ((mask >> number & 1) != 0) set_register(number, {});
  }
}

void SymbolicMachine::move(const Instruction& instruction) {
  const auto next_word = [](Operand memory) { return Operand{memory.kind, memory.reg, memory.value + 8}; };
  const bool loads = instruction.second.kind == Operand::Kind::memory;
  // Either register of a pair may be the base too.
  const SymbolicValue value = value_of(instruction.second);
  if (instruction.paired && loads) assign(*instruction.paired, value_of(next_word(instruction.second)));
  if (instruction.paired && !loads) assign(next_word(instruction.first), value_of(*instruction.paired));
  assign(instruction.first, value);
}

void SymbolicMachine::execute(const Instruction& instruction) {
  const Operand& first = instruction.first;
  const Operand& second = instruction.second;
  switch (instruction.opcode) {
    case Opcode::move:
      move(instruction);
      break;
    case Opcode::load_address:
      assign(first, second.kind == Operand::Kind::memory ? registers_[second.reg].plus(second.value)
                                                         : SymbolicValue{});
      break;
    case Opcode::add:
      assign(first, value_of(first).plus(second.value));
      break;
    case Opcode::push:
      store(sp().plus(-8), value_of(first));
      set_register(kStackPointer, sp().plus(-8));
      break;
    case Opcode::pop:
      pop(first);
      break;
    case Opcode::leave:
      set_register(kStackPointer, registers_[kFramePointer]);
      pop({Operand::Kind::reg, kFramePointer});
      break;
    case Opcode::call:
      clobber(first.kind == Operand::Kind::constant ? mask_of(kLinkRegister) : ~kKnownAfterCall);
      has_called_ = true;
      break;
    case Opcode::jump:
    case Opcode::ret:
      break;
    default:
      clobber(instruction.written);
  }
  if (const Operand& moved = instruction.writeback; moved.kind == Operand::Kind::memory)
    set_register(moved.reg, registers_[moved.reg].plus(moved.value));
}

std::optional<FrameRule> SymbolicMachine::rule_at_jump(SymbolicValue target) const {
  SymbolicValue cfa = sp();
  if (!std::in_range<int32_t>(cfa.offset)) return std::nullopt;
  FrameRule rule = FrameRule::on_stack(static_cast<int32_t>(cfa.offset), 0);
  rule.source = RuleSource::analysis;
  rule.cfa_register = static_cast<uint8_t>(cfa.base);
  if (cfa.base >= registers_.size()) {
    // Assembly that aligns its stack keeps the old stack pointer in its frame.
    const SymbolicValue origin = computed_[cfa.base - kRegisterCount];
    if (!origin.loaded || (origin.base != kStackPointer && origin.base != kFramePointer) ||
        !std::in_range<int32_t>(origin.offset)) {
      return std::nullopt;
    }
    rule.cfa_register = static_cast<uint8_t>(origin.base);
    rule.cfa_slot = static_cast<int32_t>(origin.offset);
    rule.cfa_is_loaded = true;
  }
  if (target.is_sum() && target.base < registers_.size() && target.offset == 0) {
    if (has_called_ && target.base == kResultRegister) return std::nullopt;
    rule.return_register = static_cast<uint8_t>(target.base);
  } else if (const int64_t slot = target.offset - cfa.offset; target.loaded && target.base == cfa.base &&
                                                              std::in_range<ReturnOffset>(slot) &&
                                                              (kHasLinkRegister ? slot <= -8 : slot >= -8)) {
    rule.return_offset = static_cast<ReturnOffset>(slot);
  } else {
    return std::nullopt;
  }
  // V8's bytecode handlers reload the frame pointer through itself, yet release their frame by addition.
  const bool framed = registers_[kFramePointer] == SymbolicValue{kFramePointer, true, 0};
  if (framed && cfa.base == kStackPointer && rule.return_offset == -8) {
    rule.cfa_register = kFramePointer;
    rule.cfa_offset = 16;
    cfa = {kFramePointer, false, 16};
  }
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) {
    const SymbolicValue value = registers_[kCalleeSaved[i]];
    if (value == SymbolicValue{kCalleeSaved[i]}) continue;
    const int64_t offset = value.offset - cfa.offset;
    const bool saved = value.loaded && value.base == cfa.base && std::in_range<int16_t>(offset);
    rule.save(i, saved ? static_cast<int16_t>(offset) : FrameRule::kLost);
  }
  return rule;
}

std::optional<FrameRule> SymbolicMachine::rule_at_return() const {
  if (kHasLinkRegister) return rule_at_jump(value_of({Operand::Kind::reg, kLinkRegister}));
  SymbolicMachine after = *this;
  after.pop({});
  return after.rule_at_jump(load(sp()));
}

std::optional<FrameRule> SymbolicMachine::rule_at_new_frame() const {
  const SymbolicValue record = registers_[kFramePointer];
  SymbolicValue end = record.plus(16);
  // The record may be about to go to the bottom of a frame that does not exist yet.
  if (kHasLinkRegister && end.base == kStackPointer) end.offset = std::max<int64_t>(end.offset, 0);
  SymbolicMachine after = *this;
  after.set_register(kFramePointer, load(record));
  after.set_register(kStackPointer, end);
  return after.rule_at_jump(load(record.plus(8)));
}

}  // namespace prof::unwinding
