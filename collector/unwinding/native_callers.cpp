// Unwritten parts of a stack hold old return addresses, often whole chains of them that unwind to the root.
// So the search goes the other way. The root is live, and so is the one frame that a live frame's call can
// have led to. A call through a pointer may have gone to the generated code, with dead frames lying within
// its own. The search passes such a call only on the way to one that is known to enter generated code.
#include "collector/unwinding/native_callers.h"

#include <map>

#include "collector/unwinding/callees.h"

namespace prof::unwinding {
namespace {

// The scan ends this far below the top, or the last frame that it has found. PCRE2 has frames of 32 KB.
constexpr uint64_t kMaxNativeFrameBytes = 128 << 10;
// Together these keep a search to a few milliseconds.
constexpr size_t kMaxTreeFrames = 4096;
constexpr size_t kMaxTrialSteps = 16;
// libc reaches main or a thread's function through up to this many frames, by calls through pointers.
constexpr size_t kMaxStartUpFrames = 3;

// Before glibc 2.34, threads start in a library of their own.
bool is_libc(UnwindModule& module) {
  return module.elf().header().e_type == ET_DYN &&
         (module.find_symbol("__libc_start_main") || module.find_symbol("__pthread_key_create"));
}

// All frames on the stack, live or dead, that unwind to the root.
class FrameTree {
 public:
  FrameTree(Stepper& stepper, const Snapshot& snapshot) : stepper_(stepper), snapshot_(snapshot) {}

  void grow_down_to(uint64_t sp) {
    uint64_t lowest = snapshot_.stack.end();
    for (uint64_t slot = (lowest - 8) & ~uint64_t{7};
         slot >= sp && snapshot_.stack.holds(slot) && nodes_.size() < kMaxTreeFrames &&
         lowest - slot < kMaxNativeFrameBytes;
         slot -= 8) {
      uint64_t word = 0;
      if (snapshot_.read(slot, word) && add_chain_from(slot, without_signature(word))) lowest = slot;
    }
  }

  std::vector<Registers> certain_frames(uint64_t broken_pc) {
    std::vector<Registers> frames;
    size_t certain = 0;
    bool in_start_up = true;
    bool in_doubt = false;
    for (size_t index = nodes_.empty() ? kNoNode : 0; index != kNoNode; index = only_callee_of(index)) {
      const Node& node = nodes_[index];
      const CodeMapping& mapping = *node.site.mapping;
      in_start_up &= frames.empty() || (frames.size() < kMaxStartUpFrames && is_libc(*mapping.module));
      frames.push_back(node.registers);
      const bool is_entrance = mapping.module->enters_generated_code({node.registers.pc() - mapping.bias});
      if (is_entrance || callees_of(node).is_interpreter) in_doubt = false;
      if (!in_doubt) certain = frames.size();
      // If the call has led to the frame that could not be left, any other one inside it is dead.
      if (const Callees& callees = callees_of(node);
          is_entrance || (!callees.may_be_generated && callees.include(broken_pc)))
        break;
      in_doubt |= !in_start_up && callees_of(node).may_be_generated;
    }
    frames.resize(certain);
    return frames;
  }

 private:
  static constexpr size_t kNoNode = SIZE_MAX;

  struct Node {
    Registers registers;
    FrameSite site;
    bool interrupted = false;
    std::vector<size_t> callees;
  };

  const Callees& callees_of(const Node& node) {
    return stepper_.callee_cache().of(stepper_, node.site, node.registers.pc());
  }

  // False if the word is no return address, or its frame does not unwind to the root.
  bool add_chain_from(uint64_t slot, uint64_t word) {
    FrameState state{&snapshot_, Registers::from_sp_and_pc(slot + 8, word), false};
    if (const FrameSite site = stepper_.locate(state); !site.in_module() || !site.rule.can_be_returned_to)
      return false;
    if (uint64_t frame = 0; kHasLinkRegister && snapshot_.read(slot - 8, frame)) {
      state.registers.set(kFramePointer, frame);
      stepper_.settle_stack_pointer(state);
    }
    chain_.clear();
    while (chain_.size() < kMaxTrialSteps) {
      if (const auto known = index_.find({state.registers.sp(), state.registers.pc()}); known != index_.end())
        return attach_chain(known->second);
      const FrameSite site = stepper_.locate(state);
      if (!site.in_module() || !site.rule.can_be_returned_to) return false;
      chain_.push_back({state.registers, site, state.interrupted});
      if (site.rule.kind == RuleKind::root)
        return nodes_.empty() && !site.rule.planted && attach_chain(kNoNode);
      if (!step(state, site)) return false;
    }
    return false;
  }

  bool step(FrameState& state, const FrameSite& site) {
    const uint64_t sp = state.registers.sp();
    if (site.rule.cfa_register == kFramePointer && !state.registers.has(kFramePointer)) {
      const ElfAddress pc{state.registers.pc() - site.mapping->bias};
      if (const auto distance = site.mapping->module->frame_pointer_distance(pc, state.interrupted))
        state.registers.set(kFramePointer, sp + static_cast<uint64_t>(*distance));
    }
    return stepper_.step(state, site) && state.registers.sp() > sp;
  }

  bool attach_chain(size_t caller) {
    for (; !chain_.empty(); chain_.pop_back()) {
      if (caller != kNoNode) nodes_[caller].callees.push_back(nodes_.size());
      caller = nodes_.size();
      const Registers& registers = nodes_.emplace_back(std::move(chain_.back())).registers;
      index_[{registers.sp(), registers.pc()}] = caller;
    }
    return true;
  }

  std::vector<size_t> possible_callees_of(size_t index) {
    const Callees& callees = callees_of(nodes_[index]);
    std::vector<size_t> possible;
    for (const size_t callee : nodes_[index].callees) {
      if (callees.include(nodes_[callee].registers.pc() - 1)) possible.push_back(callee);
    }
    return possible;
  }

  // The live frames lead to the generated code, or to a signal whose handler does.
  bool leads_on(size_t index) {
    for (std::vector<size_t> pending{index}; !pending.empty();) {
      index = pending.back();
      pending.pop_back();
      if (nodes_[index].interrupted || callees_of(nodes_[index]).may_be_generated) return true;
      for (const size_t callee : possible_callees_of(index)) pending.push_back(callee);
    }
    return false;
  }

  size_t only_callee_of(size_t index) {
    std::vector<size_t> possible = possible_callees_of(index);
    if (possible.size() > 1) std::erase_if(possible, [this](size_t callee) { return !leads_on(callee); });
    // A signal's context may be an old one.
    return possible.size() == 1 && !nodes_[possible[0]].interrupted ? possible[0] : kNoNode;
  }

  Stepper& stepper_;
  const Snapshot& snapshot_;
  std::vector<Node> nodes_;                                // the root is the first
  std::map<std::pair<uint64_t, uint64_t>, size_t> index_;  // by stack pointer and program counter
  std::vector<Node> chain_;                                // innermost first
};

}  // namespace

std::vector<Registers> find_native_callers(Stepper& stepper, const Snapshot& snapshot,
                                           const WalkCheckpoint& broken) {
  FrameTree tree(stepper, snapshot);
  tree.grow_down_to(snapshot.stack.holds(broken.sp) ? broken.sp : snapshot.stack.start.value);
  return tree.certain_frames(broken.interrupted ? broken.pc : broken.pc - 1);
}

}  // namespace prof::unwinding
