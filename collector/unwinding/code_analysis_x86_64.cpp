#include "collector/unwinding/code_analysis_x86_64.h"

#include <deque>
#include <unordered_set>

#include "collector/unwinding/symbolic_machine_x86_64.h"

namespace prof::unwinding {
namespace {

// Unrolled cipher rounds run for a few thousand instructions. This many take about a millisecond.
constexpr int kFunctionBudget = 6000;
// Longer than any prologue or epilogue, and than the end of swapcontext.
constexpr int kLookAheadBudget = 20;

// An indirect jump, and perhaps the move that loads its target.
constexpr uint64_t kJumpBytes = 8;

struct CodePath {
  uint64_t address = 0;
  SymbolicMachine machine;
  std::optional<SymbolicValue> sp_at_call;  // at the last call passed
  bool just_called = false;
  bool just_popped = false;     // the last change to the stack pointer raised it
  bool frame_released = false;  // the stack pointer was taken from the frame pointer
  bool past_jump_table = false;
};

// Whether the bytes before an address look like the end of an epilogue: `pop`, `leave` or `add $n, %rsp`.
bool follows_epilogue(elf::CodeView& code, uint64_t address) {
  const std::span<const uint8_t> bytes = code.at(address - 4, 4);
  return bytes.size() == 4 && ((bytes[3] & 0xf8) == 0x58 || bytes[3] == 0xc9 ||
                               (bytes[0] == 0x48 && bytes[1] == 0x83 && bytes[2] == 0xc4 && bytes[3] < 0x80));
}

class ReturnSearch {
 public:
  ReturnSearch(elf::CodeView& code, bool look_ahead)
      : code_(code), look_ahead_(look_ahead), budget_(look_ahead ? kLookAheadBudget : kFunctionBudget) {}

  FrameRule run(uint64_t address, bool is_return_address) {
    CodePath first{.address = address, .just_called = is_return_address};
    if (is_return_address) first.sp_at_call = first.machine.sp();
    start_ = address;
    starts_after_epilogue_ = !is_return_address && follows_epilogue(code_, address);
    paths_.push_back(std::move(first));
    while (!returned_ && budget_ > 0 && !(paths_.empty() && jump_tables_.empty())) {
      if (paths_.empty()) paths_.swap(jump_tables_);
      CodePath path = std::move(paths_.front());
      paths_.pop_front();
      while (budget_-- > 0 && advance(path)) {
      }
    }
    if (returned_ && !(returned_past_jump_table_ && by_frame_)) return *returned_;
    return by_frame_ ? *by_frame_ : by_tail_call_.value_or(FrameRule{});
  }

 private:
  // False when the path has ended or has been put off.
  bool advance(CodePath& path) {
    if (!look_ahead_ && !visited_.insert(path.address).second) return false;
    const std::optional<Instruction> instruction = decode_instruction(code_, path.address);
    if (!instruction) return false;
    const bool just_called = std::exchange(path.just_called, false);
    path.address += instruction->length;
    switch (instruction->opcode) {
      case Opcode::trap:
        return false;
      case Opcode::ret:
        finish(path, just_called);
        return false;
      case Opcode::jump:
        return jump(path, instruction->first, just_called);
      case Opcode::branch:
        if (!look_ahead_) {
          paths_.push_front(path);
          paths_.front().address = static_cast<uint64_t>(instruction->first.value);
        }
        return true;
      case Opcode::call:
        // It may never return, so paths without calls go first.
        path.machine.execute(*instruction);
        path.sp_at_call = path.machine.sp();
        path.just_called = true;
        path.just_popped = false;
        if (!look_ahead_) paths_.push_back(std::move(path));
        return false;
      default:
        execute(path, *instruction);
        return !(look_ahead_ && by_frame_);
    }
  }

  void execute(CodePath& path, const Instruction& instruction) {
    const bool is_move = instruction.opcode == Opcode::move;
    if (is_move && instruction.first.is_register(kFramePointer) &&
        instruction.second.is_register(kStackPointer) && !path.sp_at_call && !path.past_jump_table &&
        !by_frame_) {
      by_frame_ = path.machine.rule_at_new_frame();
    }
    const SymbolicValue before = path.machine.sp();
    path.machine.execute(instruction);
    const SymbolicValue after = path.machine.sp();
    if (after != before) path.just_popped = after.base != before.base || after.offset > before.offset;

    if (instruction.opcode == Opcode::leave || (is_move && instruction.first.is_register(kStackPointer) &&
                                                instruction.second.is_register(kFramePointer))) {
      path.frame_released = true;
    }
    const bool restores_frame_pointer =
        instruction.opcode == Opcode::leave ||
        (instruction.opcode == Opcode::pop && instruction.first.is_register(kFramePointer));
    if (path.frame_released && restores_frame_pointer && !by_frame_ && !path.past_jump_table) {
      by_frame_ = path.machine.rule_at_return();
    }
  }

  bool jump(CodePath& path, const Operand& target, bool just_called) {
    if (target.kind == Operand::Kind::constant) {
      path.address = static_cast<uint64_t>(target.value);
      return true;
    }
    const SymbolicValue destination = path.machine.value_of(target);
    if (target.kind == Operand::Kind::global) {  // a tail call through the GOT
      finish(path, just_called);
    } else if (destination.loaded && destination == path.machine.load(path.machine.sp().plus(-8))) {
      accept(path, path.machine.rule_at_jump(destination));  // it popped its return address
    } else {
      if (!by_tail_call_ && !ran_into_next_function(path)) {
        by_tail_call_ = path.machine.rule_at_return();
        if (by_tail_call_) by_tail_call_->source = RuleSource::tail_call;
      }
      // The cases of a jump table follow the jump, and share its stack.
      const bool after_epilogue =
          path.just_popped || (starts_after_epilogue_ && path.address - start_ <= kJumpBytes);
      if (!after_epilogue && !look_ahead_) {
        path.past_jump_table = true;
        jump_tables_.push_back(std::move(path));
      }
    }
    return false;
  }

  // The stack is aligned differently at a call and at a return. If it is the same, the call did not return
  // and the path went on through the whole of the function that follows.
  static bool ran_into_next_function(const CodePath& path) { return path.sp_at_call == path.machine.sp(); }

  void finish(const CodePath& path, bool just_called) {
    if (ran_into_next_function(path) && !just_called) return;
    accept(path, path.machine.rule_at_return());
    if (look_ahead_ && !returned_ && path.machine.sp().base == kStackPointer) {
      returned_ = FrameRule::of_kind(RuleKind::switched_stack);
    }
  }

  void accept(const CodePath& path, const std::optional<FrameRule>& rule) {
    if (!rule) return;
    const int32_t least_offset = rule->return_register == FrameRule::kOnStack ? 8 : 0;
    if (rule->cfa_register == kStackPointer && rule->cfa_offset < least_offset) return;
    returned_ = rule;
    returned_past_jump_table_ = path.past_jump_table;
  }

  elf::CodeView& code_;
  bool look_ahead_;
  int budget_;
  uint64_t start_ = 0;
  bool starts_after_epilogue_ = false;
  std::deque<CodePath> paths_;
  std::deque<CodePath> jump_tables_;
  std::unordered_set<uint64_t> visited_;

  // In order of trust.
  std::optional<FrameRule> returned_;
  std::optional<FrameRule> by_frame_;  // from an instruction that sets up or releases a frame pointer
  std::optional<FrameRule> by_tail_call_;
  bool returned_past_jump_table_ = false;
};

}  // namespace

FrameRule analyse_function(elf::CodeView& code, uint64_t address, bool is_return_address) {
  return ReturnSearch(code, false).run(address, is_return_address);
}

FrameRule analyse_next_instructions(elf::CodeView& code, uint64_t address) {
  return ReturnSearch(code, true).run(address, false);
}

}  // namespace prof::unwinding
