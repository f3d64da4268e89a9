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

}  // namespace

// Hand-written assembly often declares unwind information and then does not keep it up to date, which leaves
// the entry state in force throughout.
FrameRule reconsider(const FrameRule& declared, UnwindModule& module, elf::CodeView& code, uint64_t pc,
                     bool interrupted) {
  if (!declared.is_entry_state()) return interrupted ? rule_in_helper(declared, module, code, pc) : declared;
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
