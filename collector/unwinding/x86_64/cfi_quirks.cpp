#include <bit>

#include "collector/unwinding/code_analysis.h"
#include "collector/unwinding/cpu.h"
#include "collector/unwinding/unwind_module.h"

namespace prof::unwinding {
namespace {

bool has_other_frame(const FrameRule& found, const FrameRule& declared) {
  if (found.kind != RuleKind::offsets || found.source != RuleSource::analysis ||
      found.cfa_register != kStackPointer || found.cfa_is_loaded ||
      found.return_register != FrameRule::kOnStack) {
    return false;
  }
  if (declared.cfa_register == kFramePointer) return (found.saved_mask & 1) == 0;
  return declared.cfa_register == kStackPointer && int64_t{declared.cfa_offset} + declared.return_offset !=
                                                       int64_t{found.cfa_offset} + found.return_offset;
}

// An interpreter in assembly has one unwind entry, which describes its own frame, also for its helpers.
FrameRule rule_in_helper(const FrameRule& declared, UnwindModule& module, elf::CodeView& code, uint64_t pc) {
  if (declared.kind != RuleKind::offsets || !has_other_frame(analyse_next_return(code, pc), declared))
    return declared;
  // Where a compiler knows that a path is never taken, it may lead into the next function.
  const elf::ElfRange entry = module.function_at({pc}).value_or(elf::ElfRange{});
  elf::CodeView within([&](uint64_t address, std::span<std::byte> out) -> size_t {
    if (!entry.holds(address)) return 0;
    return module.elf().read(ElfAddress{address}, out.first(std::min(out.size(), entry.end.value - address)));
  });
  const FrameRule found = analyse_next_return(within, pc);
  return has_other_frame(found, declared) ? found : declared;
}

// The same entry also covers the prologues, in which it does not follow the pushes that build the frame.
std::optional<FrameRule> rule_in_prologue(const FrameRule& declared, UnwindModule& module,
                                          elf::CodeView& code, uint64_t pc) {
  if (declared.kind != RuleKind::offsets || declared.cfa_register != kStackPointer ||
      declared.saved_mask == 0)
    return std::nullopt;
  const int saved_bytes = 8 * std::popcount(declared.saved_mask);
  int64_t lowered = 0;
  while (const std::optional<Instruction> next = decode_instruction(code, pc)) {
    if (!next->changes_stack_pointer() || lowered > declared.cfa_offset) break;
    if (next->opcode != Opcode::push && (next->opcode != Opcode::add || next->second.value >= 0)) break;
    lowered += next->opcode == Opcode::push ? 8 : -next->second.value;
    pc += next->length;
  }
  const int64_t built = declared.cfa_offset - lowered;
  if (lowered == 0 || built < 8 || built > 8 + saved_bytes ||
      module.cfi_rule_at({pc}).cfa_offset != declared.cfa_offset)
    return std::nullopt;
  // No register has been changed yet.
  FrameRule rule = FrameRule::on_stack(static_cast<int32_t>(built), -8);
  rule.source = RuleSource::analysis;
  return rule;
}

}  // namespace

// Hand-written assembly often declares unwind information and then does not keep it up to date, which leaves
// the entry state in force throughout.
FrameRule reconsider(const FrameRule& declared, UnwindModule& module, elf::CodeView& code, uint64_t pc,
                     bool interrupted) {
  if (!declared.is_entry_state()) {
    if (!interrupted) return declared;
    const std::optional<FrameRule> in_prologue = rule_in_prologue(declared, module, code, pc);
    return in_prologue ? *in_prologue : rule_in_helper(declared, module, code, pc);
  }
  const FrameRule found =
      interrupted ? analyse_next_instructions(code, pc) : analyse_function(code, pc, true);
  if (found.kind == RuleKind::switched_stack) return found;
  const bool contradicts = found.kind == RuleKind::offsets && found.source == RuleSource::analysis &&
                           !found.is_entry_state() &&
                           (found.cfa_register == kStackPointer || found.cfa_register == kFramePointer);
  return contradicts ? found : declared;
}

std::optional<uint64_t> constant_register(uint64_t) { return std::nullopt; }

}  // namespace prof::unwinding
