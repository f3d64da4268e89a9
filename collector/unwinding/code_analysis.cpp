#include "collector/unwinding/code_analysis.h"

#include <deque>
#include <unordered_set>

#include "collector/unwinding/symbolic_machine.h"

namespace prof::unwinding {
namespace {

// x265 has unrolled routines of over 10,000 instructions. A thousand take about 0.2 ms.
constexpr int kFunctionBudget = 16000;
// Here many searches fail, and each address is searched again when its page changes.
constexpr int kGeneratedCodeBudget = 6000;
// Longer than any prologue or epilogue, and than the end of swapcontext.
constexpr int kLookAheadBudget = 20;

// An indirect jump, and perhaps the move that loads its target.
constexpr uint64_t kJumpBytes = 8;

// Whether a callee returns is asked this many calls deep.
constexpr int kMaxCalleeDepth = 3;
// Each branch copies them.
constexpr size_t kMaxPassedCalls = 32;

struct PassedCall {
  SymbolicValue sp;
  CallSite site;
};

struct CodePath {
  uint64_t address = 0;
  SymbolicMachine machine;
  std::vector<PassedCall> calls;  // the first few
  bool just_called = false;
  bool just_popped = false;     // the last change to the stack pointer raised it
  bool frame_released = false;  // the stack pointer was taken from the frame pointer
  bool past_jump_table = false;
};

// Whether the instruction sets one register from another. With a link register a frame record can lie
// anywhere in its frame, so that a constant may be added.
bool sets_from(const Instruction& instruction, Register to, Register from) {
  return instruction.first.is_register(to) &&
         ((instruction.opcode == Opcode::move && instruction.second.is_register(from)) ||
          (kHasLinkRegister && instruction.opcode == Opcode::load_address &&
           instruction.second.is_memory_at(from)));
}

bool restores_frame_pointer(const Instruction& instruction) {
  const bool pops = instruction.opcode == Opcode::pop ||
                    (instruction.paired && instruction.second.is_memory_at(kStackPointer));
  return instruction.opcode == Opcode::leave || (pops && instruction.first.is_register(kFramePointer));
}

bool returns_from_below_stack(const FrameRule& rule) {
  return rule.cfa_register == kStackPointer && !rule.cfa_is_loaded &&
         int64_t{rule.cfa_offset} + rule.return_offset < 0;
}

// `ret $n` also takes the arguments off the stack.
void pop_arguments(FrameRule& rule, int64_t bytes) {
  constexpr int64_t kMostArgumentBytes = 4096;
  if (bytes <= 0 || bytes > kMostArgumentBytes || rule.cfa_offset > INT32_MAX - bytes) return;
  rule.cfa_offset += static_cast<int32_t>(bytes);
  rule.return_offset = static_cast<ReturnOffset>(rule.return_offset - bytes);
  for (int16_t& offset : rule.saved_at)
    offset = static_cast<int16_t>(std::max<int64_t>(offset - bytes, FrameRule::kLost));
}

bool is_local_variable(const Operand& operand) {
  return operand.is_memory_at(kFramePointer) && operand.value < 0;
}

bool has_restored_frame_pointer(const CodePath& path) {
  return path.machine.value_of({Operand::Kind::reg, kFramePointer}) ==
         path.machine.load(path.machine.sp().plus(-8));
}

void pass_call(CodePath& path, const CallSite& site) {
  const auto is_alike = [&](const PassedCall& call) {
    return call.sp == path.machine.sp() && call.site.target == site.target && call.site.slot == site.slot;
  };
  if (path.calls.size() < kMaxPassedCalls && std::ranges::none_of(path.calls, is_alike))
    path.calls.push_back({path.machine.sp(), site});
  path.just_called = true;
}

class ReturnSearch {
 public:
  enum class Reach : uint8_t { next_instructions, next_return, sure_paths, all_paths, generated_code };

  ReturnSearch(elf::CodeView& code, Reach reach)
      : code_(code),
        look_ahead_(reach == Reach::next_instructions || reach == Reach::next_return),
        takes_tail_calls_(reach != Reach::next_return),
        follows_tables_(reach == Reach::all_paths),
        is_generated_(reach == Reach::generated_code),
        budget_(look_ahead_     ? kLookAheadBudget
                : is_generated_ ? kGeneratedCodeBudget
                                : kFunctionBudget) {}

  FrameRule run(uint64_t address, bool is_return_address) {
    CodePath first{.address = address};
    if (is_return_address) pass_call(first, call_before(code_, address).value_or(CallSite{}));
    if (is_return_address && kHasLinkRegister) first.machine.clobber(mask_of(kLinkRegister));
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
    if (by_frame_) return *by_frame_;
    if (by_locals_) return *by_locals_;
    return past_indirect_call_ ? *past_indirect_call_ : by_tail_call_.value_or(FrameRule{});
  }

  bool has_returned() const { return returned_.has_value(); }

  // On the path that gave the rule, if that went to a return.
  SymbolicValue value_at_return(unsigned number) const {
    return machine_at_return_
               ? machine_at_return_->value_of({Operand::Kind::reg, static_cast<uint8_t>(number)})
               : SymbolicValue{};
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
        finish(path, just_called, instruction->first);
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
        pass_call(path, call_before(code_, path.address).value_or(CallSite{}));
        path.just_popped = false;
        if (!look_ahead_) paths_.push_back(std::move(path));
        return false;
      default:
        execute(path, *instruction);
        return !(look_ahead_ && by_frame_);
    }
  }

  void execute(CodePath& path, const Instruction& instruction) {
    if (is_generated_ && !by_locals_ &&
        path.machine.value_of({Operand::Kind::reg, kFramePointer}) == SymbolicValue{kFramePointer} &&
        (is_local_variable(instruction.first) || is_local_variable(instruction.second))) {
      by_locals_ = SymbolicMachine().rule_at_new_frame();
      by_locals_->cfa_is_least = kHasLinkRegister;
    }
    const SymbolicValue before = path.machine.sp();
    path.machine.execute(instruction);
    const SymbolicValue after = path.machine.sp();
    if (after != before) path.just_popped = after.base != before.base || after.offset > before.offset;
    if (instruction.opcode == Opcode::leave || sets_from(instruction, kStackPointer, kFramePointer))
      path.frame_released = true;

    if (by_frame_ || path.past_jump_table) return;
    if (sets_from(instruction, kFramePointer, kStackPointer) && path.calls.empty()) {
      by_frame_ = path.machine.rule_at_new_frame();
    } else if (path.frame_released && restores_frame_pointer(instruction)) {
      by_frame_ = path.machine.rule_at_return();
    }
    // The register only points to a local variable, or as in SBCL to the record of a callee.
    if (by_frame_ && returns_from_below_stack(*by_frame_)) by_frame_.reset();
    if (by_frame_) by_frame_->cfa_is_least = kHasLinkRegister;
  }

  bool jump(CodePath& path, const Operand& target, bool just_called) {
    if (target.kind == Operand::Kind::constant) {
      path.address = static_cast<uint64_t>(target.value);
      return true;
    }
    const SymbolicValue destination = path.machine.value_of(target);
    if (target.kind == Operand::Kind::global && is_generated_) {
      const auto slot = static_cast<uint64_t>(target.value);
      path.address = code_.word_at(slot) | uint64_t{code_.word_at(slot + 4)} << 32;
      return true;
    }
    if (target.kind == Operand::Kind::global) {  // a tail call through the GOT
      if (takes_tail_calls_) finish(path, just_called);
    } else if (destination.loaded && destination == path.machine.load(path.machine.sp().plus(-8))) {
      accept(path, path.machine.rule_at_jump(destination));  // it popped its return address
    } else {
      if (!by_tail_call_ && takes_tail_calls_ && (!is_generated_ || has_restored_frame_pointer(path)) &&
          judge_calls(path) == Calls::returned) {
        by_tail_call_ = path.machine.rule_at_return();
        if (by_tail_call_) by_tail_call_->source = RuleSource::tail_call;
      }
      // The cases of a jump table follow the jump, and share its stack.
      const bool after_epilogue =
          path.just_popped || (starts_after_epilogue_ && path.address - start_ <= kJumpBytes) ||
          (kHasLinkRegister && follows_epilogue(code_, path.address - kInstructionAlignment));
      if (!after_epilogue && follows_tables_) {
        path.past_jump_table = true;
        jump_tables_.push_back(std::move(path));
      }
    }
    return false;
  }

  enum class Calls : uint8_t { returned, perhaps_returned, ran_into_next_function };

  // A path that ends with the stack pointer of one of its calls either has no frame, as assembly may, or has
  // passed a call that never returns and gone on through the whole of the function that follows. With a link
  // register such a path has lost its return address, and so gives no rule.
  Calls judge_calls(const CodePath& path) {
    Calls verdict = Calls::returned;
    for (const PassedCall& call : path.calls) {
      if (kHasLinkRegister || call.sp != path.machine.sp()) continue;
      if (call.site.slot || (call.site.target && !returns(*call.site.target)))
        return Calls::ran_into_next_function;
      if (!call.site.target) verdict = Calls::perhaps_returned;
    }
    return verdict;
  }

  bool returns(uint64_t function) {
    if (depth_ == kMaxCalleeDepth) return false;
    ReturnSearch callee(code_, is_generated_ ? Reach::generated_code : Reach::sure_paths);
    callee.depth_ = depth_ + 1;
    callee.takes_tail_calls_ = false;
    callee.budget_ = budget_ / 2;
    budget_ -= callee.budget_;
    const bool found = callee.run(function, false).is_entry_state() && callee.machine_at_return_;
    budget_ += callee.budget_;
    return found;
  }

  void finish(const CodePath& path, bool just_called, const Operand& target = {}) {
    const Calls calls = just_called && path.calls.size() == 1 ? Calls::returned : judge_calls(path);
    if (calls == Calls::ran_into_next_function) return;
    const SymbolicMachine& machine = path.machine;
    std::optional<FrameRule> rule = target.kind == Operand::Kind::reg
                                        ? machine.rule_at_jump(machine.value_of(target))
                                        : machine.rule_at_return();
    // PCRE2's routines move their return address into the frame that they share with their caller. In a file,
    // such code is switching stacks.
    if (rule && !is_generated_ && rule->return_register == FrameRule::kOnStack && rule->return_offset >= 0)
      rule.reset();
    if (rule && target.kind == Operand::Kind::constant) pop_arguments(*rule, target.value);
    if (calls == Calls::returned) {
      accept(path, rule);
    } else if (rule && !returns_from_below_stack(*rule) && !past_indirect_call_) {
      past_indirect_call_ = rule;
      machine_at_return_ = machine;
    }
    if (look_ahead_ && !returned_ && path.machine.sp().base == kStackPointer) {
      returned_ = FrameRule::of_kind(RuleKind::switched_stack);
    }
  }

  void accept(const CodePath& path, const std::optional<FrameRule>& rule) {
    if (!rule || returns_from_below_stack(*rule)) return;
    returned_ = rule;
    machine_at_return_ = path.machine;
    returned_past_jump_table_ = path.past_jump_table;
  }

  elf::CodeView& code_;
  bool look_ahead_;
  bool takes_tail_calls_;
  bool follows_tables_;
  bool is_generated_;
  int budget_;
  int depth_ = 0;  // of calls, from the function that was asked about
  uint64_t start_ = 0;
  bool starts_after_epilogue_ = false;
  std::deque<CodePath> paths_;
  std::deque<CodePath> jump_tables_;
  std::unordered_set<uint64_t> visited_;

  // In order of trust.
  std::optional<FrameRule> returned_;
  std::optional<FrameRule> by_frame_;   // from an instruction that sets up or releases a frame pointer
  std::optional<FrameRule> by_locals_;  // from one that finds a variable through it
  std::optional<FrameRule> past_indirect_call_;
  std::optional<FrameRule> by_tail_call_;
  std::optional<SymbolicMachine> machine_at_return_;
  bool returned_past_jump_table_ = false;
};

}  // namespace

FrameRule analyse_function(elf::CodeView& code, uint64_t address, bool is_return_address) {
  return ReturnSearch(code, ReturnSearch::Reach::all_paths).run(address, is_return_address);
}

FrameRule analyse_sure_paths(elf::CodeView& code, uint64_t address) {
  return ReturnSearch(code, ReturnSearch::Reach::sure_paths).run(address, false);
}

FrameRule analyse_generated_code(elf::CodeView& code, uint64_t address, bool is_return_address) {
  const FrameRule rule =
      ReturnSearch(code, ReturnSearch::Reach::generated_code).run(address, is_return_address);
  if (rule.kind != RuleKind::none || is_return_address) return rule;
  FrameRule guess = analyse_next_instructions(code, address);
  guess.source = RuleSource::tail_call;
  return guess.kind == RuleKind::offsets ? guess : FrameRule{};
}

SymbolicValue analyse_register(elf::CodeView& code, uint64_t address, bool is_return_address,
                               unsigned number) {
  ReturnSearch search(code, ReturnSearch::Reach::all_paths);
  search.run(address, is_return_address);
  return search.value_at_return(number);
}

FrameRule analyse_next_return(elf::CodeView& code, uint64_t address) {
  ReturnSearch search(code, ReturnSearch::Reach::next_return);
  const FrameRule rule = search.run(address, false);
  return search.has_returned() ? rule : FrameRule{};
}

FrameRule analyse_next_instructions(elf::CodeView& code, uint64_t address) {
  return ReturnSearch(code, ReturnSearch::Reach::next_instructions).run(address, false);
}

}  // namespace prof::unwinding
