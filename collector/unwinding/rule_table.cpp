#include "collector/unwinding/rule_table.h"

#include <utility>

#include "collector/unwinding/cfi_decoder.h"
#include "collector/unwinding/code_analysis_x86_64.h"
#include "collector/unwinding/frame_size_x86_64.h"
#include "collector/unwinding/instruction_x86_64.h"
#include "collector/unwinding/known_stubs_x86_64.h"

namespace prof {
namespace {

constexpr unsigned kFirstSlotBits = 4;  // most libraries are never sampled
// At 16 MB the table starts again, so that a long recording of a large program stays bounded.
constexpr size_t kMaxRuleSlots = size_t{1} << 19;
constexpr size_t kMaxExpressionRules = 1 << 14;

// Hand-written assembly often declares unwind information and then does not keep it up to date, which leaves
// the entry state in force throughout. The instructions know better.
FrameRule reconsider_entry_state(const FrameRule& declared, CodeView& code, uint64_t pc, bool interrupted) {
  const FrameRule found =
      interrupted ? analyse_next_instructions(code, pc) : analyse_function(code, pc, true);
  if (found.kind == RuleKind::switched_stack) return found;
  const bool contradicts = found.kind == RuleKind::offsets && found.source == RuleSource::analysis &&
                           !found.is_entry_state() &&
                           (found.cfa_register == kStackPointer || found.cfa_register == kFramePointer);
  return contradicts ? found : declared;
}

}  // namespace

RuleTable::RuleTable(const ElfImage& image)
    : image_(image), slots_(size_t{1} << kFirstSlotBits), shift_(64 - kFirstSlotBits) {}

void RuleTable::make_room() {
  const bool crowded = used_ * 2 >= slots_.size();
  if ((crowded && slots_.size() == kMaxRuleSlots) || expressions_.size() >= kMaxExpressionRules) {
    slots_.assign(slots_.size(), {});
    expressions_.clear();
    used_ = 0;
  } else if (crowded) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.key != 0) slot_for(slot.key) = slot;
    }
  }
}

FrameRule RuleTable::add(ElfAddress pc, bool interrupted) {
  make_room();
  return remember(key_of(pc, interrupted), work_out(pc, interrupted));
}

FrameRule RuleTable::remember(uint64_t key, FrameRule rule) {
  rule.plain = rule.is_plain();
  ++used_;
  slot_for(key) = {key, rule};
  return rule;
}

FrameRule RuleTable::from_instructions(ElfAddress pc) {
  const uint64_t key = key_of(pc, true) - 1;  // one that at() does not use
  if (const Slot& slot = slot_for(key); slot.key == key) return slot.rule;
  make_room();
  CodeView code(image_);
  return remember(key, analyse_function(code, pc.value, false));
}

const CfiSection* RuleTable::eh_frame() {
  if (!eh_frame_) eh_frame_ = CfiSection::open_eh_frame(image_);
  return eh_frame_->get();
}

FrameRule RuleTable::from_cfi(ElfAddress address) {
  if (const CfiSection* section = eh_frame()) {
    const FrameRule rule = decode_cfi(*section, address, expressions_);
    if (rule.kind != RuleKind::none) return rule;
  }
  if (!debug_frame_) debug_frame_ = CfiSection::open_debug_frame(image_);
  return *debug_frame_ ? decode_cfi(**debug_frame_, address, expressions_) : FrameRule{};
}

FrameRule RuleTable::work_out(ElfAddress pc, bool interrupted) {
  // A call may be the last instruction of its function.
  const ElfAddress inside{interrupted ? pc.value : pc.value - 1};
  CodeView code(image_);
  const bool after_call = !interrupted && call_before(code, pc.value);
  const bool planted = !interrupted && !after_call;

  if (!go_table_) go_table_ = GoTable::open(image_);
  if (*go_table_) {
    if (const std::optional<FrameRule> rule = (*go_table_)->rule_at(inside, !interrupted)) return *rule;
  }

  FrameRule rule = from_cfi(inside);
  if (rule.kind == RuleKind::none || rule.is_entry_state() || planted) {
    if (std::optional<FrameRule> known = landmark_rule(code, pc.value, !interrupted)) {
      known->planted = planted;
      return *known;
    }
  }
  if (rule.kind == RuleKind::none) {
    if (is_in_entry_code(code, image_.header().e_entry, inside.value))
      return FrameRule::of_kind(RuleKind::root);
    if (!planted) rule = analyse_function(code, pc.value, !interrupted);
  } else if (rule.is_entry_state() && !planted) {
    rule = reconsider_entry_state(rule, code, pc.value, interrupted);
  }
  // Coroutine libraries plant the address of a function that declares itself a root.
  if (planted && rule.kind != RuleKind::root && from_cfi(pc).kind == RuleKind::root) {
    return {.kind = RuleKind::root, .planted = true};
  }
  // Code that can no longer be read gives no reason for doubt.
  rule.can_be_returned_to = !planted || rule.kind == RuleKind::root || rule.interrupts_caller ||
                            (rule.kind != RuleKind::none && code.at(inside.value, 1).empty());
  return rule;
}

std::optional<ElfRange> RuleTable::function_at(ElfAddress address) {
  const CfiSection* section = eh_frame();
  return section != nullptr ? section->function_at(address) : std::nullopt;
}

std::optional<int64_t> RuleTable::frame_pointer_distance(ElfAddress pc, bool interrupted) {
  const auto [entry, is_new] = frame_pointer_distances_.try_emplace(key_of(pc, interrupted));
  if (!is_new) return entry->second;
  const std::optional<ElfRange> function = function_at(ElfAddress{interrupted ? pc.value : pc.value - 1});
  if (function && from_cfi(function->start).is_entry_state()) {
    CodeView code(image_);
    entry->second = fixed_frame_size(code, *function, pc.value, interrupted);
  }
  return entry->second;
}

}  // namespace prof
