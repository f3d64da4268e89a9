#include "collector/unwinding/code_analysis.h"
#include "collector/unwinding/cpu.h"

namespace prof::unwinding {

// Hand-written assembly often declares unwind information and then does not keep it up to date, which leaves
// the entry state in force throughout.
FrameRule reconsider(const FrameRule& declared, elf::CodeView& code, uint64_t pc, bool interrupted) {
  if (!declared.is_entry_state()) return declared;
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
