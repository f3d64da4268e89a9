#pragma once

#include <cstdint>
#include <optional>

#include "collector/elf/code_view.h"
#include "collector/unwinding/registers.h"

namespace prof::unwinding {

// An operand, as far as it can matter to the stack. Registers are whole and have DWARF's numbers.
struct Operand {
  enum class Kind : uint8_t { other, reg, memory, constant, global };  // `global` lies in the module's data

  Kind kind = Kind::other;
  uint8_t reg = 0;    // or the base of `memory`
  int64_t value = 0;  // the displacement, the constant, or the address of a global or a branch's target

  bool is_register(unsigned number) const { return kind == Kind::reg && reg == number; }
  bool is_memory_at(unsigned number) const { return kind == Kind::memory && reg == number; }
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
  RegisterMask written = 0;       // the general registers that it changes, even in part, but for `writeback`
  Operand first;                  // of `ret`, the register that holds the return address, if one does
  Operand second;                 // a subtracted constant is a negative one added
  std::optional<Operand> paired;  // a second register that `move` loads from, or stores to, the next word
  Operand writeback;              // as `memory`, an address that is left in its own base register

  bool changes_stack_pointer() const {
    return (written & mask_of(kStackPointer)) != 0 || writeback.is_memory_at(kStackPointer);
  }
  bool raises_stack_pointer() const {
    return opcode == Opcode::pop || opcode == Opcode::leave ||
           (opcode == Opcode::add && first.is_register(kStackPointer) && second.value > 0) ||
           (writeback.is_memory_at(kStackPointer) && writeback.value > 0);
  }
};

// The call that ends at a return address.
struct CallSite {
  std::optional<uint64_t> target;  // nothing for an indirect call
  std::optional<uint64_t> slot;    // the global that holds the target, as with -fno-plt
};

}  // namespace prof::unwinding
