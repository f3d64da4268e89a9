#include <Zydis/Zydis.h>

#include "collector/unwinding/cpu.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

std::optional<uint8_t> dwarf_number_of(ZydisRegister name) {
  constexpr std::array<uint8_t, 16> kInEncodingOrder{kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi,
                                                     kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
  if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15) return std::nullopt;
  return kInEncodingOrder[name - ZYDIS_REGISTER_RAX];
}

Operand simplify_operand(const ZydisDecodedOperand& operand, uint64_t next_address) {
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const uint64_t base = operand.imm.is_relative != 0 ? next_address : 0;
    return {Operand::Kind::constant, 0, static_cast<int64_t>(base + operand.imm.value.u)};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    if (const auto number = dwarf_number_of(operand.reg.value)) return {Operand::Kind::reg, *number};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.index == ZYDIS_REGISTER_NONE &&
      operand.mem.segment != ZYDIS_REGISTER_FS && operand.mem.segment != ZYDIS_REGISTER_GS) {
    if (operand.mem.base == ZYDIS_REGISTER_RIP) {
      return {Operand::Kind::global, 0,
              static_cast<int64_t>(next_address + static_cast<uint64_t>(operand.mem.disp.value))};
    }
    if (const auto base = dwarf_number_of(operand.mem.base)) {
      return {Operand::Kind::memory, *base, operand.mem.disp.value};
    }
  }
  return {};
}

Opcode simplify_opcode(const ZydisDecodedInstruction& decoded) {
  if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR) return Opcode::branch;
  const bool whole = decoded.operand_width == 64;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return Opcode::nop;
    case ZYDIS_MNEMONIC_MOV:
      return whole ? Opcode::move : Opcode::other;
    case ZYDIS_MNEMONIC_LEA:
      return whole ? Opcode::load_address : Opcode::other;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
      return whole ? Opcode::add : Opcode::other;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
      return whole ? Opcode::push : Opcode::other;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
      return whole ? Opcode::pop : Opcode::other;
    case ZYDIS_MNEMONIC_LEAVE:
      return Opcode::leave;
    case ZYDIS_MNEMONIC_CALL:
      return decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? Opcode::other : Opcode::call;
    case ZYDIS_MNEMONIC_JMP:
      return Opcode::jump;
    case ZYDIS_MNEMONIC_RET:
      return Opcode::ret;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
      return Opcode::trap;
    default:
      return Opcode::other;
  }
}

}  // namespace

std::optional<Instruction> decode_instruction(elf::CodeView& code, uint64_t address) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder result;
    ZydisDecoderInit(&result, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return result;
  }();
  const std::span<const uint8_t> bytes = code.at(address, ZYDIS_MAX_INSTRUCTION_LENGTH);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (bytes.empty() || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded,
                                                            operands.data()))) {
    return std::nullopt;
  }
  Instruction instruction{.opcode = simplify_opcode(decoded), .length = decoded.length};
  if (decoded.operand_count_visible > 0)
    instruction.first = simplify_operand(operands[0], address + decoded.length);
  if (decoded.operand_count_visible > 1) instruction.second = simplify_operand(operands[1], 0);
  if (instruction.opcode == Opcode::add) {
    if (instruction.first.kind != Operand::Kind::reg || instruction.second.kind != Operand::Kind::constant) {
      instruction.opcode = Opcode::other;
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_SUB) {
      instruction.second.value = -instruction.second.value;
    }
  }
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) {
      continue;
    }
    const ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value);
    if (const auto number = dwarf_number_of(whole)) instruction.written |= mask_of(*number);
  }
  return instruction;
}

std::optional<CallSite> call_before(elf::CodeView& code, uint64_t return_address) {
  // Nearly all calls have one of these two forms, which are much quicker to match than to decode.
  const uint64_t operand = return_address + code.operand_before(return_address);
  if (code.matches(return_address - 5, "\xe8****")) return CallSite{.target = operand};
  if (code.matches(return_address - 6, "\xff\x15****")) return CallSite{.slot = operand};
  for (uint8_t length = 2; length <= 7; ++length) {  // of the other indirect calls, without prefixes
    if (!code.matches(return_address - length, "\xff")) continue;
    const std::optional<Instruction> call = decode_instruction(code, return_address - length);
    if (call && call->opcode == Opcode::call && call->length == length) return CallSite{};
  }
  return std::nullopt;
}

// `pop`, `leave` or `add $n, %rsp`.
bool follows_epilogue(elf::CodeView& code, uint64_t address) {
  const std::span<const uint8_t> bytes = code.at(address - 4, 4);
  return bytes.size() == 4 && ((bytes[3] & 0xf8) == 0x58 || bytes[3] == 0xc9 ||
                               (bytes[0] == 0x48 && bytes[1] == 0x83 && bytes[2] == 0xc4 && bytes[3] < 0x80));
}

}  // namespace prof::unwinding
