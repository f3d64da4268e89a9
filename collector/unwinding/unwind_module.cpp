#include "collector/unwinding/unwind_module.h"

#include <utility>

#include "collector/unwinding/cfi_decoder.h"
#include "collector/unwinding/code_analysis_x86_64.h"
#include "collector/unwinding/frame_size_x86_64.h"
#include "collector/unwinding/instruction_x86_64.h"
#include "collector/unwinding/known_stubs_x86_64.h"

namespace prof::unwinding {
namespace {

constexpr unsigned kFirstSlotBits = 4;  // most libraries are never sampled
// At 16 MB the table starts again, so that a long recording of a large program stays bounded.
constexpr size_t kMaxRuleSlots = size_t{1} << 19;
constexpr size_t kMaxExpressionRules = 1 << 14;

// Hand-written assembly often declares unwind information and then does not keep it up to date, which leaves
// the entry state in force throughout. So a rule from the instructions takes its place.
FrameRule reconsider_entry_state(const FrameRule& declared, elf::CodeView& code, uint64_t pc,
                                 bool interrupted) {
  const FrameRule found =
      interrupted ? analyse_next_instructions(code, pc) : analyse_function(code, pc, true);
  if (found.kind == RuleKind::switched_stack) return found;
  const bool contradicts = found.kind == RuleKind::offsets && found.source == RuleSource::analysis &&
                           !found.is_entry_state() &&
                           (found.cfa_register == kStackPointer || found.cfa_register == kFramePointer);
  return contradicts ? found : declared;
}

// Nothing for an address outside Go code. Pass a return address less one.
std::optional<FrameRule> go_rule(const elf::GoTable& table, ElfAddress address, bool is_return_address) {
  const std::optional<elf::GoFunction> function = table.function_at(address);
  if (!function) return std::nullopt;
  const std::string& name = function->name;
  // The scheduler's stack begins anew at each mcall, and a new thread's in clone.
  if (function->begins_stack ||
      (is_return_address &&
       (name == "runtime.mcall" || name == "runtime.morestack" || name == "runtime.clone"))) {
    return FrameRule::of_kind(RuleKind::root);
  }
  // cgocallback lays out a frame of the same size on both of its stacks.
  if (function->switches_stack && !(is_return_address && name == "runtime.cgocallback")) {
    return FrameRule::of_kind(RuleKind::switched_stack);
  }
  const std::optional<int32_t> size = table.frame_size(*function, address);
  if (!size) return std::nullopt;
  FrameRule rule = FrameRule::above_sp(*size + 8);
  // Go preserves no register but the frame pointer, and the table does not say when that has been saved.
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) rule.save(i, FrameRule::kLost);
  if (is_return_address && *size > 0) rule.save(0, -16);
  // A signal handler makes the interrupted code appear to have called these.
  rule.interrupts_caller = name == "runtime.asyncPreempt" || name == "runtime.sigpanic";
  return rule;
}

}  // namespace

std::shared_ptr<UnwindModule> UnwindModule::open(Descriptor file) {
  auto elf = elf::ElfFile::open(std::move(file), elf::ElfFile::Access::read);
  const bool runs_here =
      elf && elf->header().e_machine == kElfMachine && elf->segment_of_type(PT_LOAD) != nullptr;
  return runs_here ? std::make_shared<UnwindModule>(std::move(elf)) : nullptr;
}

UnwindModule::UnwindModule(std::unique_ptr<elf::ElfFile> file)
    : file_(std::move(file)), slots_(size_t{1} << kFirstSlotBits), shift_(64 - kFirstSlotBits) {}

void UnwindModule::make_room() {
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

FrameRule UnwindModule::add(ElfAddress pc, bool interrupted) {
  make_room();
  return remember(key_of(pc, interrupted), work_out(pc, interrupted));
}

FrameRule UnwindModule::remember(uint64_t key, FrameRule rule) {
  rule.plain = rule.is_plain();
  ++used_;
  slot_for(key) = {key, rule};
  return rule;
}

FrameRule UnwindModule::analysed_rule_at(ElfAddress pc) {
  const uint64_t key = key_of(pc, true) - 1;  // one that rule_at() does not use
  if (const Slot& slot = slot_for(key); slot.key == key) return slot.rule;
  make_room();
  elf::CodeView code(*file_);
  return remember(key, analyse_function(code, pc.value, false));
}

FrameRule UnwindModule::cfi_rule_at(ElfAddress address) {
  if (!eh_frame_) eh_frame_ = elf::open_eh_frame(*file_);
  const FrameRule rule = decode_cfi(eh_frame_->get(), address, expressions_);
  if (rule.kind != RuleKind::none) return rule;
  if (!debug_frame_) debug_frame_ = elf::open_debug_frame(*file_);
  return decode_cfi(debug_frame_->get(), address, expressions_);
}

FrameRule UnwindModule::work_out(ElfAddress pc, bool interrupted) {
  // A call may be the last instruction of its function.
  const ElfAddress inside{interrupted ? pc.value : pc.value - 1};
  elf::CodeView code(*file_);
  const bool after_call = !interrupted && call_before(code, pc.value);
  const bool planted = !interrupted && !after_call;

  if (!go_table_) go_table_.emplace(elf::GoTable::open(*file_));
  if (*go_table_) {
    if (const std::optional<FrameRule> rule = go_rule(**go_table_, inside, !interrupted)) return *rule;
  }

  FrameRule rule = cfi_rule_at(inside);
  if (rule.kind == RuleKind::none || rule.is_entry_state() || planted) {
    if (std::optional<FrameRule> known = known_stub_rule(code, pc.value, !interrupted)) {
      known->planted = planted;
      return *known;
    }
  }
  if (rule.kind == RuleKind::none) {
    if (is_in_entry_code(code, file_->header().e_entry, inside.value))
      return FrameRule::of_kind(RuleKind::root);
    if (!planted) rule = analyse_function(code, pc.value, !interrupted);
  } else if (rule.is_entry_state() && !planted) {
    rule = reconsider_entry_state(rule, code, pc.value, interrupted);
  }
  // Coroutine libraries plant the address of a function that declares itself a root.
  if (planted && rule.kind != RuleKind::root && cfi_rule_at(pc).kind == RuleKind::root) {
    return {.kind = RuleKind::root, .planted = true};
  }
  // If the file has been truncated, the absence of a call proves nothing.
  rule.can_be_returned_to = !planted || rule.kind == RuleKind::root || rule.interrupts_caller ||
                            (rule.kind != RuleKind::none && code.at(inside.value, 1).empty());
  return rule;
}

std::optional<elf::ElfRange> UnwindModule::function_at(ElfAddress address) {
  if (!extents_) extents_ = elf::read_function_extents(*file_);
  const auto* found = extents_->find(address.value);
  return found != nullptr ? std::optional(elf::ElfRange{{found->start}, {found->end}}) : std::nullopt;
}

std::optional<int64_t> UnwindModule::frame_pointer_distance(ElfAddress pc, bool interrupted) {
  const auto [entry, is_new] = frame_pointer_distances_.try_emplace(key_of(pc, interrupted));
  if (!is_new) return entry->second;
  const std::optional<elf::ElfRange> function =
      function_at(ElfAddress{interrupted ? pc.value : pc.value - 1});
  if (function && cfi_rule_at(function->start).is_entry_state()) {
    elf::CodeView code(*file_);
    entry->second = fixed_frame_size(code, *function, pc.value, interrupted);
  }
  return entry->second;
}

}  // namespace prof::unwinding
