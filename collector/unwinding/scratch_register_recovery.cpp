#include "collector/unwinding/scratch_register_recovery.h"

namespace prof::unwinding {

std::optional<uint64_t> recover_scratch_register(Stepper& stepper, FrameState state, size_t frames,
                                                 unsigned number) {
  constexpr size_t kMaxHelperDepth = 8;
  if (frames > kMaxHelperDepth) return std::nullopt;
  for (; frames > 0; --frames) {
    const FrameSite site = stepper.locate(state);
    if (!site.in_module()) return std::nullopt;
    const SymbolicValue future = site.mapping->module->register_at_return(
        {state.registers.pc() - site.mapping->bias}, state.interrupted, number);
    uint64_t value = 0;
    bool is_known = state.get(future.base, value);
    value += static_cast<uint64_t>(future.offset);
    if (is_known && future.loaded) is_known = state.read(value, value);
    if (!stepper.step(state, site)) return std::nullopt;
    // A helper further out may still restore it from its own frame.
    is_known ? state.registers.set(number, value) : state.registers.forget(number);
  }
  return state.registers.has(number) ? std::optional(state.registers.values[number]) : std::nullopt;
}

}  // namespace prof::unwinding
