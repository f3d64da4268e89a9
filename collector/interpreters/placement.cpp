#include "collector/interpreters/placement.h"

#include <algorithm>

namespace prof::interpreters {
namespace {

using shared::Unread;

// Places the frames of one interpreter. A position is the number of native frames outside it.
class Placer {
 public:
  Placer(Interpreter& interpreter, const unwinding::CallStack& calls, size_t native_count,
         Placement& placement)
      : interpreter_(interpreter),
        calls_(calls),
        native_(calls.frames.data(), native_count),
        placement_(placement) {}

  void place(const InterpretedStack& stack) {
    const std::vector<InterpretedFrame>& frames = stack.frames;
    if (frames.empty()) {
      const std::vector<size_t> loops = interpreter_.find_loops(native_);
      if (!loops.empty())
        add_missing(loops.back() + 1, stack.was_walked ? Unread::half_built : Unread::too_early);
      return;
    }
    std::vector<uint64_t> anchors;  // of each run
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (frame->is_entry || anchors.empty()) anchors.push_back(frame->anchor);
    }
    const std::vector<size_t> positions = anchors.back() != 0
                                              ? find_by_anchors(anchors)
                                              : find_by_order(anchors.size(), frames.back().is_entry);
    size_t run = 0;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (frame->is_entry && frame != frames.rbegin()) ++run;
      add(*frame, positions[run]);
    }
    std::ranges::copy(interpreter_.find_stand_ins(native_), std::back_inserter(placement_.stand_ins));
  }

 private:
  void add(const InterpretedFrame& frame, size_t position) {
    if (!frame.code) return add_missing(position, frame.cause);
    if (frame.code->is_hidden) return;
    const std::optional<uint32_t> line = frame.code->line_at(frame.instruction);
    // Generated code stores its instruction only when something may ask for it.
    if (!line && !runs_generated_code(position)) return add_missing(position, Unread::half_built);
    placement_.frames.push_back({position, frame.code, line.value_or(0), interpreter_.module()});
  }

  void add_missing(size_t position, Unread cause) {
    placement_.unread = cause;
    if (placement_.frames.empty() || placement_.frames.back().code ||
        placement_.frames.back().after != position)
      placement_.frames.push_back({position});
  }

  bool runs_generated_code(size_t position) const {
    return std::ranges::any_of(native_.subspan(position),
                               [](const auto& frame) { return frame.kind != unwinding::CodeKind::file; });
  }

  // A run whose native frame was not unwound stays with the one outside it.
  std::vector<size_t> find_by_anchors(const std::vector<uint64_t>& anchors) const {
    const std::vector<unwinding::WalkCheckpoint>& checkpoints = calls_.checkpoints;
    const uint64_t highest = std::ranges::max_element(checkpoints, {}, &unwinding::WalkCheckpoint::sp)->sp;
    std::vector<size_t> positions;
    size_t position = 0;
    for (const uint64_t anchor : anchors) {
      for (size_t index = std::max<size_t>(position, 1);
           anchor != 0 && anchor < highest && index < native_.size(); ++index) {
        if (anchor < checkpoints[index].sp || anchor >= checkpoints[index - 1].sp ||
            !interpreter_.file().holds(native_[index]))
          continue;
        position = index + 1;
        break;
      }
      positions.push_back(position);
    }
    return positions;
  }

  // Around the innermost call, the runtime and the machine may be one run apart. So runs and loops are paired
  // from the root, unless some are missing there.
  std::vector<size_t> find_by_order(size_t runs, bool has_root) const {
    const std::vector<size_t> loops = interpreter_.find_loops(native_);
    const bool is_whole = calls_.truncation == unwinding::Truncation::none;
    const auto before_gap =
        static_cast<size_t>(std::ranges::lower_bound(loops, calls_.beyond_gap) - loops.begin());
    std::vector<size_t> positions;
    for (size_t run = 0; run < runs; ++run) {
      if (is_whole && (has_root ? loops.size() <= runs + 1 : loops.size() < runs)) {
        positions.push_back(run < loops.size() ? loops[run] + 1 : after_own_frames());
      } else if (const size_t inside = runs - run; inside <= loops.size() - before_gap) {
        positions.push_back(loops[loops.size() - inside] + 1);
      } else {
        positions.push_back(run < before_gap ? loops[run] + 1 : calls_.beyond_gap);
      }
    }
    return positions;
  }

  size_t after_own_frames() const {
    size_t position = native_.size();
    while (position != 0 && !interpreter_.file().holds(native_[position - 1])) --position;
    return position;
  }

  Interpreter& interpreter_;
  const unwinding::CallStack& calls_;
  NativeFrames native_;
  Placement& placement_;
};

}  // namespace

void place_frames(const Interpreters& interpreters, const InterpretedStacks& stacks,
                  const unwinding::CallStack& calls, size_t native_count, Placement& placement) {
  placement.frames.clear();
  placement.stand_ins.clear();
  placement.unread = Unread::none;
  for (size_t index = 0; index < interpreters.size(); ++index) {
    if (!interpreters[index]) continue;
    const auto earlier = std::ssize(placement.frames);
    Placer(*interpreters[index], calls, native_count, placement).place(stacks[index]);
    std::ranges::inplace_merge(placement.frames, placement.frames.begin() + earlier, {}, &PlacedFrame::after);
  }
  std::ranges::sort(placement.stand_ins);
}

const char* describe(Unread cause) {
  switch (cause) {
    case Unread::no_room:
      return "no room for them or their names";
    case Unread::too_deep:
      return "too many frames";
    case Unread::refused:
      return "process_vm_writev is refused";
    case Unread::too_early:
      return "the interpreter was not recognised yet";
    default:
      return "caught half-built";
  }
}

}  // namespace prof::interpreters
