// Decodes only what can matter to the stack. An instruction that is passed over may change a register, but a
// function restores any that its caller needs by one that is not.
#include "collector/elf/plt.h"
#include "collector/unwinding/cpu.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

// Where the encoding does not mean the stack pointer by it, register 31 reads as zero and ignores writes.
constexpr uint8_t kZeroRegister = 31;

struct Encoding {
  uint32_t word;

  bool is(uint32_t mask, uint32_t value) const { return (word & mask) == value; }
  uint32_t bits(int low, int count) const { return word >> low & ((1U << count) - 1); }
  int64_t signed_bits(int low, int count) const {
    return static_cast<int32_t>(word << (32 - low - count)) >> (32 - count);
  }
  uint8_t register_at(int low) const { return static_cast<uint8_t>(bits(low, 5)); }
  uint8_t destination() const { return register_at(0); }
  uint8_t base() const { return register_at(5); }
};

Operand register_or_sp(uint8_t number) { return {Operand::Kind::reg, number}; }
Operand register_or_zero(uint8_t number) {
  return number != kZeroRegister ? register_or_sp(number) : Operand{};
}
Operand constant(uint64_t value) { return {Operand::Kind::constant, 0, static_cast<int64_t>(value)}; }

RegisterMask registers_in(const Operand& operand) {
  return operand.kind == Operand::Kind::reg ? mask_of(operand.reg) : 0;
}

Instruction overwriting(const Operand& operand) { return {.written = registers_in(operand)}; }

Instruction copy(const Operand& to, const Operand& from) {
  return {.opcode = Opcode::move, .written = registers_in(to), .first = to, .second = from};
}

Instruction decode_with_immediate(Encoding code) {
  const Operand sum = register_or_sp(code.destination());
  if (code.is(0xbf800000, 0x91000000)) {  // add, sub
    const int64_t amount = int64_t{code.bits(10, 12)} << 12 * code.bits(22, 1);
    const int64_t change = code.bits(30, 1) != 0 ? -amount : amount;
    if (code.base() == sum.reg) {
      return {.opcode = Opcode::add, .written = registers_in(sum), .first = sum, .second = constant(change)};
    }
    if (change == 0) return copy(sum, register_or_sp(code.base()));
    return {.opcode = Opcode::load_address,
            .written = registers_in(sum),
            .first = sum,
            .second = {Operand::Kind::memory, code.base(), change}};
  }
  const bool is_logical = code.is(0x1f800000, 0x12000000) && code.bits(29, 2) != 3;  // without flags
  return overwriting(is_logical ? sum : register_or_zero(code.destination()));
}

Instruction decode_with_registers(Encoding code) {
  const Operand result = register_or_zero(code.destination());
  if (code.is(0xffe0ffe0, 0xaa0003e0)) return copy(result, register_or_zero(code.register_at(16)));
  if (code.is(0x3fe00000, 0x0b200000)) return overwriting(register_or_sp(code.destination()));  // add, sub
  if (code.is(0xffff0000, 0xdac10000)) return {};  // only adds or removes a signature
  if (code.is(0x1fe00000, 0x1a400000)) return {};  // ccmp, ccmn
  return overwriting(result);
}

struct Access {
  int64_t offset = 0;
  bool loads = false;
  bool general = false;  // not a vector register
  bool whole = false;    // of 64 bits
  bool pair = false;
  uint32_t indexing = 0;  // 1 moves the base after the access, and 3 before it
};

Instruction instruction_of(Encoding code, const Access& access) {
  const Operand memory{Operand::Kind::memory, code.base(), access.indexing == 1 ? 0 : access.offset};
  const Operand first = register_or_zero(code.destination());
  const Operand second = access.pair ? register_or_zero(code.register_at(10)) : Operand{};
  Instruction instruction;
  if (access.general && access.whole) {
    instruction = access.loads ? copy(first, memory) : copy(memory, first);
    if (access.pair) instruction.paired = second;
  }
  if (access.general && access.loads) instruction.written = registers_in(first) | registers_in(second);
  if (access.indexing % 2 == 1) instruction.writeback = {Operand::Kind::memory, code.base(), access.offset};
  return instruction;
}

Instruction decode_load_or_store(Encoding code) {
  const uint32_t size = code.bits(30, 2);
  Access access{.general = code.bits(26, 1) == 0};
  if (code.is(0x3a000000, 0x28000000)) {  // ldp, stp
    access.pair = true;
    access.loads = code.bits(22, 1) != 0;
    access.whole = size == 2;
    access.indexing = code.bits(23, 2);
    access.offset = code.signed_bits(15, 7) * (!access.general ? 4 << size : access.whole ? 8 : 4);
    return instruction_of(code, access);
  }
  if (code.is(0x3a000000, 0x38000000)) {  // ldr, str
    const bool prefetches = size == 3 && code.bits(23, 1) != 0;
    access.general &= !prefetches;
    access.loads = code.bits(22, 2) != 0;
    if (code.bits(24, 1) != 0) {
      access.whole = size == 3;
      access.offset = int64_t{code.bits(10, 12)} << size;
    } else if (code.bits(21, 1) == 0) {  // else it has an index register, or is atomic
      access.whole = size == 3;
      access.offset = code.signed_bits(12, 9);
      access.indexing = code.bits(10, 2);
    }
    return instruction_of(code, access);
  }
  if (code.is(0xbf000000, 0x18000000)) return overwriting(register_or_zero(code.destination()));  // a literal
  if (code.is(0xbe800000, 0x0c800000)) return overwriting(register_or_sp(code.base()));  // ld1, st1 and so on
  return {};
}

// Linkers jump through x16 and x17, in the PLT and in the veneers of calls that reach further than 128 MB.
Operand target_of_indirect_jump(elf::CodeView& code, uint64_t address, uint8_t number) {
  if (number == 17) {
    for (const uint64_t length : {8, 12, 16}) {
      if (const std::optional<uint64_t> slot = elf::plt_slot_of(code, address - length))
        return {Operand::Kind::global, 0, static_cast<int64_t>(*slot)};
    }
  }
  const auto before = [&](uint64_t count) { return Encoding{code.word_at(address - 4 * count)}; };
  if (number == 16 && before(2).is(0x9f00001f, 0x90000010) && before(1).is(0xffc003ff, 0x91000210)) {
    const int64_t pages = before(2).signed_bits(5, 19) * 4 + before(2).bits(29, 2);  // adrp x16; add x16
    return constant(((address - 8) & ~uint64_t{0xfff}) + pages * 0x1000 + before(1).bits(10, 12));
  }
  // ldr x16, literal; in position-independent code then adr x17; add x16, x16, x17
  const uint64_t load = before(1).word == 0x8b110210 ? 3 : 1;
  if (number == 16 && before(load).is(0xff00001f, 0x58000010)) return {Operand::Kind::global};
  return register_or_zero(number);
}

Instruction decode_control(Encoding code, elf::CodeView& view, uint64_t address) {
  const auto to = [&](Opcode opcode, int low, int count) {
    return Instruction{.opcode = opcode, .first = constant(address + code.signed_bits(low, count) * 4)};
  };
  if (code.is(0xfc000000, 0x14000000)) return to(Opcode::jump, 0, 26);
  if (code.is(0xfc000000, 0x94000000)) return to(Opcode::call, 0, 26);
  if (code.is(0xff000000, 0x54000000) || code.is(0x7e000000, 0x34000000)) return to(Opcode::branch, 5, 19);
  if (code.is(0x7e000000, 0x36000000)) return to(Opcode::branch, 5, 14);
  // These masks take in the forms that authenticate their target.
  if (code.is(0xfefff000, 0xd63f0000))
    return {.opcode = Opcode::call, .first = register_or_zero(code.base())};
  if (code.is(0xfffffbff, 0xd65f0bff) || code.word == 0xd61f03c0) {  // retaa, retab, br x30
    return {.opcode = Opcode::ret, .first = register_or_sp(kLinkRegister)};
  }
  if (code.is(0xfffffc1f, 0xd65f0000)) return {.opcode = Opcode::ret, .first = register_or_zero(code.base())};
  if (code.is(0xfefff000, 0xd61f0000)) {
    return {.opcode = Opcode::jump, .first = target_of_indirect_jump(view, address, code.base())};
  }
  if (code.is(0xffe0001f, 0xd4000001)) return overwriting(register_or_sp(kResultRegister));  // svc
  if (code.is(0xff000000, 0xd4000000)) return {.opcode = Opcode::trap};                      // brk, hlt
  if (code.word == 0xd503201f) return {.opcode = Opcode::nop};
  return {};
}

Instruction decode(Encoding code, elf::CodeView& view, uint64_t address) {
  if (code.is(0x1c000000, 0x10000000)) return decode_with_immediate(code);
  if (code.is(0x1c000000, 0x14000000)) return decode_control(code, view, address);
  if (code.is(0x0a000000, 0x08000000)) return decode_load_or_store(code);
  if (code.is(0x0e000000, 0x0a000000)) return decode_with_registers(code);
  if (code.is(0xffa0f000, 0x04205000))
    return overwriting(register_or_sp(code.destination()));     // addvl, addpl
  if (code.is(0xffff0000, 0)) return {.opcode = Opcode::trap};  // udf
  return {};
}

}  // namespace

std::optional<Instruction> decode_instruction(elf::CodeView& code, uint64_t address) {
  if (address % kInstructionAlignment != 0 || code.at(address, 4).size() != 4) return std::nullopt;
  Instruction instruction = decode({code.word_at(address)}, code, address);
  instruction.length = 4;
  return instruction;
}

std::optional<CallSite> call_before(elf::CodeView& code, uint64_t return_address) {
  const std::optional<Instruction> call = decode_instruction(code, return_address - 4);
  if (!call || call->opcode != Opcode::call) return std::nullopt;
  if (call->first.kind != Operand::Kind::constant) return CallSite{};
  return CallSite{.target = static_cast<uint64_t>(call->first.value)};
}

// Compilers move other instructions in between, and keep x16 and x17 for the targets of tail calls.
bool follows_epilogue(elf::CodeView& code, uint64_t address) {
  constexpr uint64_t kLookBehindBytes = 24;
  if (Encoding{code.word_at(address)}.is(0xffffffdf, 0xd61f0200)) return true;
  for (uint64_t at = address - 4; address - at <= kLookBehindBytes; at -= 4) {
    const std::optional<Instruction> last = decode_instruction(code, at);
    if (!last || last->opcode == Opcode::ret || last->opcode == Opcode::call || last->opcode == Opcode::jump)
      break;
    if (last->changes_stack_pointer()) return last->raises_stack_pointer();
  }
  return false;
}

}  // namespace prof::unwinding
