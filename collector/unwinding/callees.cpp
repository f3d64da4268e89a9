#include "collector/unwinding/callees.h"

#include "collector/elf/plt.h"
#include "collector/unwinding/call_targets.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

constexpr size_t kMaxCachedCallees = 1 << 14;
constexpr size_t kMaxTailCalledFunctions = 16;

// Any other variable may have held another pointer at the time of the sample.
bool is_read_only(const elf::ElfFile& file, uint64_t slot) {
  const Elf64_Phdr* segment = file.segment_of_type(PT_GNU_RELRO);
  return segment != nullptr && slot - segment->p_vaddr < segment->p_memsz;
}

// False where the trail is lost.
bool add_functions_from(const Stepper& stepper, uint64_t entry, uint64_t return_address, Callees& callees) {
  const CallTargets targets(stepper);
  for (std::vector<uint64_t> pending{entry}; !pending.empty();) {
    const uint64_t target = pending.back();
    pending.pop_back();
    if (callees.include(target)) continue;
    const CodeMapping* mapping = stepper.space().find({target});
    if (mapping == nullptr || !mapping->module || callees.functions.size() == kMaxTailCalledFunctions)
      return false;
    UnwindModule& module = *mapping->module;
    const ElfAddress address{target - mapping->bias};
    elf::CodeView code(module.elf());
    if (const std::optional<uint64_t> slot = elf::plt_slot_of(code, address.value)) {
      const std::optional<uint64_t> bound = targets.slot_target(*mapping, *slot);
      // An entry that is not bound yet leads back into the PLT.
      if (!bound || (*bound != target && elf::plt_words_pushed(code, *bound - mapping->bias))) return false;
      callees.functions.push_back({{target}, {target + 1}});
      pending.push_back(*bound);
      continue;
    }
    const std::optional<elf::ElfRange> function = module.function_at(address);
    if (!function) return false;
    callees.functions.push_back(
        {{function->start.value + mapping->bias}, {function->end.value + mapping->bias}});
    if (target == entry && !callees.include(return_address)) {
      callees.is_interpreter = module.has_shared_entry(address);
      if (callees.is_interpreter) return true;
    }
    const FunctionExits exits = module.exits_of(*function);
    if (exits.through_pointer) return false;
    for (const uint64_t exit : exits.destinations) pending.push_back(exit + mapping->bias);
  }
  return true;
}

}  // namespace

bool Callees::include(uint64_t address) const {
  return may_be_any ||
         std::ranges::any_of(functions, [address](elf::ElfRange range) { return range.holds(address); });
}

const Callees& CalleeCache::of(const Stepper& stepper, const FrameSite& site, uint64_t return_address) {
  if (entries_.size() >= kMaxCachedCallees) entries_.clear();
  Entry& entry = entries_[return_address];
  if (std::exchange(entry.space_version, stepper.space().version()) == stepper.space().version())
    return entry.callees;
  const elf::ElfFile& file = site.mapping->module->elf();
  elf::CodeView code(file);
  const CallSite call = call_before(code, return_address - site.mapping->bias).value_or(CallSite{});
  std::optional<uint64_t> target;
  if (call.target || (call.slot && is_read_only(file, *call.slot)))
    target = CallTargets(stepper).call_target(site, return_address);
  Callees& callees = entry.callees = {};
  callees.may_be_any = !target || !add_functions_from(stepper, *target, return_address, callees);
  callees.may_be_generated = callees.may_be_any || callees.is_interpreter;
  return callees;
}

}  // namespace prof::unwinding
