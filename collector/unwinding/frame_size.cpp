#include "collector/unwinding/frame_size.h"

#include <map>
#include <vector>

#include "collector/unwinding/symbolic_machine.h"

namespace prof::unwinding {
namespace {

// An interpreter's main loop has some 15,000 instructions. This many take 5 ms, once for each address.
constexpr size_t kMaxFunctionInstructions = 30000;

struct FrameShape {
  SymbolicValue sp;
  SymbolicValue frame_pointer;

  bool is_built() const { return frame_pointer.base == kStackPointer && frame_pointer.is_sum(); }
};

class FrameShapeSearch {
 public:
  FrameShapeSearch(elf::CodeView& code, elf::ElfRange function) : code_(code), function_(function) {}

  std::optional<int64_t> run(uint64_t pc, bool interrupted) {
    pending_.emplace_back(function_.start.value, SymbolicMachine());
    while (!pending_.empty() || queue_unreached_case()) {
      auto [address, machine] = std::move(pending_.back());
      pending_.pop_back();
      if (!follow(address, machine)) return std::nullopt;
    }
    // What follows a call that never returns is not its continuation, so use the state at the call itself.
    auto found = reached_.lower_bound(pc);
    if (!interrupted && found != reached_.begin()) --found;
    if (found == reached_.end() || (interrupted ? found->first : found->second.end) != pc)
      return std::nullopt;
    const FrameShape& shape = found->second.shape;
    if (!shape.is_built()) return std::nullopt;
    return shape.frame_pointer.offset - shape.sp.offset;
  }

 private:
  struct Reached {
    FrameShape shape;
    uint64_t end;
  };

  // False if the frame's size is not fixed.
  bool follow(uint64_t address, SymbolicMachine& machine) {
    while (function_.holds(address)) {
      const FrameShape shape{machine.sp(), machine.value_of({Operand::Kind::reg, kFramePointer})};
      if (shape.sp.base != kStackPointer || reached_.size() == kMaxFunctionInstructions) return false;
      if (const auto earlier = reached_.find(address); earlier != reached_.end()) {
        return earlier->second.shape.sp == shape.sp || !shape.is_built() || !earlier->second.shape.is_built();
      }
      const std::optional<Instruction> instruction = decode_instruction(code_, address);
      if (!instruction) return true;
      reached_[address] = {shape, address + instruction->length};
      address += instruction->length;
      const auto target = static_cast<uint64_t>(instruction->first.value);
      if (instruction->opcode == Opcode::ret || instruction->opcode == Opcode::trap) return true;
      if (instruction->opcode == Opcode::branch) pending_.emplace_back(target, machine);
      if (instruction->opcode != Opcode::jump) {
        machine.execute(*instruction);
      } else if (instruction->first.kind == Operand::Kind::constant) {
        address = target;
      } else {
        if (shape.is_built()) at_jump_table_ = machine;
        return true;
      }
    }
    return true;
  }

  // The cases of a jump table are the code that no other path reaches.
  bool queue_unreached_case() {
    if (!at_jump_table_) return false;
    for (swept_ = std::max(swept_, function_.start.value); function_.holds(swept_);) {
      if (const auto known = reached_.find(swept_); known != reached_.end()) {
        swept_ = known->second.end;
        continue;
      }
      const std::optional<Instruction> instruction = decode_instruction(code_, swept_);
      if (!instruction || ++skipped_ > kMaxFunctionInstructions) return false;
      if (instruction->opcode != Opcode::nop) {
        pending_.emplace_back(swept_, *at_jump_table_);
        return true;
      }
      swept_ += instruction->length;
    }
    return false;
  }

  elf::CodeView& code_;
  elf::ElfRange function_;
  std::vector<std::pair<uint64_t, SymbolicMachine>> pending_;
  std::map<uint64_t, Reached> reached_;
  std::optional<SymbolicMachine> at_jump_table_;
  uint64_t swept_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

std::optional<int64_t> fixed_frame_size(elf::CodeView& code, elf::ElfRange function, uint64_t pc,
                                        bool interrupted) {
  return FrameShapeSearch(code, function).run(pc, interrupted);
}

FunctionExits find_exits(elf::CodeView& code, elf::ElfRange function,
                         const std::function<bool(uint64_t)>& is_frameless) {
  FunctionExits exits;
  // A jump through a table has the frame in place. Compilers put a few moves between an epilogue and its
  // jump.
  bool after_epilogue = true;
  bool has_frame = false;
  uint64_t address = function.start.value;
  for (size_t count = 0; function.holds(address); ++count) {
    const std::optional<Instruction> instruction = decode_instruction(code, address);
    if (!instruction || count == kMaxFunctionInstructions) return {.through_pointer = true};
    address += instruction->length;
    const Opcode opcode = instruction->opcode;
    if (opcode == Opcode::jump || opcode == Opcode::branch) {
      const auto destination = static_cast<uint64_t>(instruction->first.value);
      if (instruction->first.kind != Operand::Kind::constant) {
        exits.through_pointer |= after_epilogue || is_frameless(address - instruction->length);
      } else if (!function.holds(destination)) {
        exits.destinations.push_back(destination);
      }
    }
    if (opcode == Opcode::jump || opcode == Opcode::ret || opcode == Opcode::call) {
      after_epilogue = !has_frame;
    } else if (instruction->changes_stack_pointer()) {
      has_frame = true;
      after_epilogue = instruction->raises_stack_pointer();
    }
  }
  return exits;
}

TailCall tail_call_to(elf::CodeView& code, elf::ElfRange function, uint64_t target) {
  constexpr int kBudget = 500;  // it runs for each candidate of a stack scan
  TailCall result = TailCall::never;
  bool after_epilogue = true;
  uint64_t address = function.start.value;
  for (int count = 0; function.holds(address); ++count) {
    const std::optional<Instruction> instruction = decode_instruction(code, address);
    if (!instruction) break;
    if (count == kBudget) return TailCall::perhaps;
    address += instruction->length;
    const Opcode opcode = instruction->opcode;
    if (opcode == Opcode::jump || opcode == Opcode::branch) {
      const auto destination = static_cast<uint64_t>(instruction->first.value);
      const bool direct = instruction->first.kind == Operand::Kind::constant;
      if (direct && destination == target) return TailCall::directly;
      if (after_epilogue && !(direct && function.holds(destination))) result = TailCall::perhaps;
    }
    if (instruction->changes_stack_pointer()) after_epilogue = instruction->raises_stack_pointer();
  }
  return result;
}

}  // namespace prof::unwinding
