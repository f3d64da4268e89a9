#include "collector/unwinding/call_targets.h"

#include "collector/elf/plt.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {

std::optional<uint64_t> CallTargets::call_target(const FrameSite& site, uint64_t return_address) const {
  if (!site.in_module()) return std::nullopt;
  const uint64_t bias = site.mapping->bias;
  elf::CodeView code(site.mapping->module->elf());
  const CallSite call = call_before(code, return_address - bias).value_or(CallSite{});
  const std::optional<uint64_t> slot = call.target ? elf::plt_slot_of(code, *call.target) : call.slot;
  if (slot) return slot_target(*site.mapping, *slot);
  return call.target ? std::optional(*call.target + bias) : std::nullopt;
}

std::optional<uint64_t> CallTargets::slot_target(const CodeMapping& mapping, uint64_t slot) const {
  uint64_t target = 0;
  const CodeReader& read = stepper_.options().read_code;
  if (!read || read({slot + mapping.bias}, std::as_writable_bytes(std::span(&target, 1))) != sizeof target)
    return std::nullopt;
  return without_signature(target);
}

TailCall CallTargets::reaches(std::optional<uint64_t> target, uint64_t function) const {
  if (target == function) return TailCall::directly;
  const CodeMapping* mapping = target ? stepper_.space().find({*target}) : nullptr;
  if (mapping == nullptr || !mapping->module) return TailCall::perhaps;
  const ElfAddress start{*target - mapping->bias};
  const std::optional<elf::ElfRange> callee = mapping->module->function_at(start);
  if (!callee || callee->start != start) return TailCall::perhaps;
  elf::CodeView code(mapping->module->elf());
  return tail_call_to(code, *callee, function - mapping->bias);
}

bool CallTargets::cannot_lead_to(std::optional<uint64_t> target, std::optional<uint64_t> callee,
                                 const FrameSite& below) const {
  if (callee) return reaches(target, *callee) == TailCall::never;
  const CodeMapping* mapping = target ? stepper_.space().find({*target}) : nullptr;
  return mapping != nullptr && below.in_module() && mapping->module != below.mapping->module &&
         reaches(target, 0) == TailCall::never;
}

std::optional<uint64_t> CallTargets::start_of_function(const FrameSite& site, uint64_t return_address) {
  if (!site.in_module() || site.rule.source != RuleSource::tables ||
      (site.rule.kind != RuleKind::offsets && site.rule.kind != RuleKind::expressions))
    return std::nullopt;
  UnwindModule& module = *site.mapping->module;
  const std::optional<elf::ElfRange> function = module.function_at({return_address - 1 - site.mapping->bias});
  if (!function || !module.rule_at(function->start, true).is_entry_state()) return std::nullopt;
  return function->start.value + site.mapping->bias;
}

}  // namespace prof::unwinding
