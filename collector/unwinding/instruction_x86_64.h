#pragma once

#include <cstdint>
#include <optional>

#include "collector/elf/code_view.h"

namespace prof::unwinding {

// An operand, as far as it can matter to the stack. Registers are whole and have DWARF's numbers.
struct Operand {
  enum class Kind : uint8_t { other, reg, memory, constant, global };  // `global` is addressed from rip

  Kind kind = Kind::other;
  uint8_t reg = 0;    // or the base of `memory`
  int64_t value = 0;  // the displacement, the constant, or the address of a global or a branch's target

  bool is_register(unsigned number) const { return kind == Kind::reg && reg == number; }
};

enum class Opcode : uint8_t {
  other,
  nop,
  move,
  load_address,
  add,
  push,
  pop,
  leave,
  call,
  jump,
  branch,
  ret,
  trap,
};

struct Instruction {
  Opcode opcode = Opcode::other;
  uint8_t length = 0;
  uint16_t written = 0;  // one bit for each general register that it changes, even in part
  Operand first;
  Operand second;  // a subtracted constant is a negative one added
};

std::optional<Instruction> decode_instruction(elf::CodeView& code, uint64_t address);

// The call that ends at a return address.
struct CallSite {
  std::optional<uint64_t> target;  // nothing for an indirect call
  std::optional<uint64_t> slot;    // the global that holds the target, as with -fno-plt
};

std::optional<CallSite> call_before(elf::CodeView& code, uint64_t return_address);

}  // namespace prof::unwinding
