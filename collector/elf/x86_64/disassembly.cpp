#include "collector/elf/disassembly.h"

#include <Zydis/Zydis.h>

#include <array>

namespace prof::elf {
namespace {

ZydisFormatter intel_formatter() {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                             ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  }
  return formatter;
}

void note_destination(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand& operand,
                      Instruction& instruction) {
  ZyanU64 address = 0;
  if (decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE || decoded.operand_count_visible == 0 ||
      !ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, &operand, instruction.address, &address))) {
    return;
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) instruction.slot = address;
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0)
    instruction.target = address;
}

}  // namespace

std::vector<Instruction> disassemble(std::string_view code, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const ZydisFormatter formatter = intel_formatter();
  std::vector<Instruction> instructions;
  for (size_t offset = 0; offset < code.size();) {
    Instruction& instruction = instructions.emplace_back(Instruction{address + offset, "(bad)"});
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    std::array<char, 256> text{};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, &code[offset], code.size() - offset, &decoded,
                                             operands.data())) ||
        !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands.data(),
                                                      decoded.operand_count_visible, text.data(), text.size(),
                                                      instruction.address, nullptr))) {
      ++offset;
      continue;
    }
    instruction.text = text.data();
    note_destination(decoded, operands[0], instruction);
    offset += decoded.length;
  }
  return instructions;
}

}  // namespace prof::elf
