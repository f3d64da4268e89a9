#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/frame_state.h"

namespace prof::unwinding {

// Fills the buffer from the live process, and returns how many bytes it could read.
using CodeReader = std::function<size_t(RuntimeAddress, std::span<std::byte>)>;

struct UnwindOptions {
  // Whether to take an address in no mapping for generated code and try its frame pointer. When false, the
  // walk stops there with Truncation::unmapped_code, so that the caller can refresh the mappings and retry.
  bool step_through_unmapped = false;
  // Used for generated code, to recognise CPython's trampolines and a leaf whose frame is not built yet, and
  // for GOT entries while a register is recovered. It may be empty and it may fail.
  CodeReader read_code;
};

// Where a frame's code is, and what is known of it.
struct FrameSite {
  const CodeMapping* mapping = nullptr;
  FrameRule rule;

  bool in_module() const { return mapping != nullptr && mapping->module != nullptr; }
};

// Which return addresses in generated code are CPython's trampolines, to save asking the process each time.
class TrampolineCache {
 public:
  bool is_trampoline(uint64_t space_version, const CodeMapping& mapping, uint64_t return_address,
                     const CodeReader& read_code);

 private:
  struct Entry {
    uint64_t space_version = 0;
    uint64_t address = 0;
    bool is_trampoline = false;
  };

  std::vector<Entry> entries_;  // direct-mapped
  uint64_t last_arena_ = 0;     // the end of the mapping in which one was last seen
};

// Takes a walk from one frame to its caller.
class Stepper {
 public:
  Stepper(const AddressSpace& space, const UnwindOptions& options, TrampolineCache& trampolines)
      : space_(space), options_(options), trampolines_(trampolines) {}

  [[gnu::always_inline]] FrameSite locate(const FrameState& state) {
    return locate(state.registers.pc(), state.interrupted);
  }

  [[gnu::always_inline]] FrameSite locate(uint64_t pc, bool interrupted) {
    const RuntimeAddress inside{interrupted ? pc : pc - 1};
    if (recent_ == nullptr || inside < recent_->start || inside >= recent_->end)
      recent_ = space_.find(inside);
    if (recent_ == nullptr || !recent_->module) return {recent_};
    return {recent_, recent_->module->rule_at(ElfAddress{pc - recent_->bias}, interrupted)};
  }

  // Moves the state to the caller and returns true, or returns false and leaves the reason in stop_cause().
  // `from_module` says whether the frame's callee was in an ELF module.
  [[gnu::always_inline]] bool step(FrameState& state, const FrameSite& site, bool from_module) {
    if (site.rule.kind == RuleKind::offsets && site.rule.source == RuleSource::tables && !state.interrupted) {
      return step_over_plain_frame(state, site.rule) || step_by_offsets(state, site.rule);
    }
    return step_otherwise(state, site, from_module);
  }

  // Nearly every step: one check of bounds covers all that it reads. Changes nothing if it returns false.
  [[gnu::always_inline]] static bool step_over_plain_frame(FrameState& state, const FrameRule& rule) {
    Registers& registers = state.registers;
    const MemorySpan& stack = state.snapshot->stack;
    const uint64_t sp = registers.sp();
    const auto size = static_cast<uint64_t>(rule.cfa_offset);
    if (!rule.plain || !state.snapshot->holds_exactly(sp, size)) return false;
    const std::byte* cfa = stack.bytes.data() + (sp - stack.start.value) + size;
    RegisterMask known = registers.known;
    for (unsigned mask = rule.saved_mask; mask != 0; mask &= mask - 1) {
      const int index = std::countr_zero(mask);
      std::memcpy(&registers.values[kCalleeSaved[index]], cfa + rule.saved_at[index], sizeof(uint64_t));
      known |= mask_of(kCalleeSaved[index]);
    }
    uint64_t return_address = 0;
    std::memcpy(&return_address, cfa + rule.plain_return_offset(), sizeof return_address);
    registers.values[kProgramCounter] = without_signature(return_address);
    registers.values[kStackPointer] = sp + size;
    registers.known = known & kKnownAfterCall;
    return true;
  }

  Truncation stop_cause() const { return stop_cause_; }  // `none` at a root

  const AddressSpace& space() const { return space_; }
  const UnwindOptions& options() const { return options_; }

  // Whether a call in known code may have left this word.
  bool is_return_address(uint64_t word);

 private:
  bool stop(Truncation cause) {
    stop_cause_ = cause;
    return false;
  }

  bool step_by_offsets(FrameState& state, const FrameRule& rule);
  bool step_otherwise(FrameState& state, const FrameSite& site, bool from_module);
  bool step_by_expressions(FrameState& state, const FrameSite& site);
  bool step_from_leaf(FrameState& state, const FrameSite& site);
  bool step_over_injected_call(FrameState& state, const FrameRule& rule);
  bool step_over_signal(FrameState& state);
  bool step_by_analysis(FrameState& state, const FrameRule& rule);
  bool step_by_frame_pointer(FrameState& state, Truncation failure);
  bool step_without_tables(FrameState& state, const FrameRule& rule);
  bool step_in_generated_code(FrameState& state, const FrameSite& site, bool from_module);
  void settle_stack_pointer(FrameState& state);
  bool may_lack_frame(FrameState& state);
  bool stop_at_unreadable(const FrameState& state, uint64_t address);

  const AddressSpace& space_;
  const UnwindOptions& options_;
  TrampolineCache& trampolines_;
  const CodeMapping* recent_ = nullptr;
  Truncation stop_cause_ = Truncation::none;
};

}  // namespace prof::unwinding
