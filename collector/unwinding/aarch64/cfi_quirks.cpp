#include <sys/prctl.h>

#include "collector/unwinding/code_analysis.h"
#include "collector/unwinding/cpu.h"

namespace prof::unwinding {
namespace {

// VG, the number of 8-byte granules in an SVE vector. The size of a frame that holds vectors depends on it.
constexpr uint64_t kVectorGranules = 46;

bool contradicts(const FrameRule& found, const FrameRule& declared) {
  if (found.kind != RuleKind::offsets || found.source != RuleSource::analysis || found.cfa_is_loaded ||
      (found.cfa_register != kStackPointer && found.cfa_register != kFramePointer)) {
    return false;
  }
  if (declared.is_entry_state()) return !found.is_entry_state();
  // The frame that it describes has been released, or was never built on this path.
  if (declared.cfa_register != kStackPointer) {
    return declared.return_register == FrameRule::kOnStack && found.return_register == kLinkRegister;
  }
  return !found.cfa_is_least && found.cfa_register == kStackPointer &&
         found.cfa_offset != declared.cfa_offset;
}

bool is_above_cfa(const FrameRule& rule) {
  return rule.return_register == FrameRule::kOnStack && rule.return_offset >= 0;
}

// glibc's lazy binding leaves out of its frame the two words that the PLT has pushed.
FrameRule with_plt_words(FrameRule rule) {
  constexpr int kBytes = 16;
  if (rule.cfa_offset > INT32_MAX - kBytes || rule.saved_mask != 0) return {};
  rule.cfa_offset += kBytes;
  if (rule.return_register == FrameRule::kOnStack) rule.return_offset -= kBytes;
  return rule;
}

}  // namespace

// Hand-written assembly often leaves the entry state in force throughout. So does LLVM before version 15
// until the end of a prologue, and it does not describe epilogues at all. Either would give a wrong caller,
// since the link register and the frame pointer always hold something plausible.
FrameRule reconsider(const FrameRule& declared, UnwindModule& /*module*/, elf::CodeView& code, uint64_t pc,
                     bool interrupted) {
  if (declared.kind == RuleKind::root && interrupted)
    return known_stub_rule(code, pc, false).value_or(declared);
  if (declared.kind != RuleKind::offsets) return declared;
  // glibc's longjmp and setcontext describe the context that they are loading, as if it were their caller.
  if (declared.cfa_register == 0) return FrameRule::of_kind(RuleKind::switched_stack);
  if (declared.cfa_register == kStackPointer && (declared.cfa_offset < 0 || is_above_cfa(declared)))
    return with_plt_words(declared);
  FrameRule found;
  if (declared.return_register == kLinkRegister && (declared.is_entry_state() || !interrupted)) {
    if (!interrupted) return analyse_function(code, pc, true);  // the call has overwritten the link register
    found = analyse_sure_paths(code, pc);
  } else if (interrupted) {
    found = analyse_next_instructions(code, pc);
  }
  return contradicts(found, declared) ? found : declared;
}

// Threads inherit their vector length, and hardly any program sets another. In one that does, the word that
// this leads to is no return address, and the stack is truncated.
std::optional<uint64_t> constant_register(uint64_t number) {
  static const int length = prctl(PR_SVE_GET_VL);
  if (number != kVectorGranules || length < 0) return std::nullopt;
  return (length & PR_SVE_VL_LEN_MASK) / 8;
}

}  // namespace prof::unwinding
