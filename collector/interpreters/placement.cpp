#include "collector/interpreters/placement.h"

#include <algorithm>
#include <utility>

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
        placement_(placement),
        loops_(interpreter.find_loops(native_)) {
    for (size_t& loop : loops_) ++loop;
  }

  void place(const InterpretedStack& stack) {
    const std::vector<InterpretedFrame>& frames = stack.frames;
    if (std::ranges::all_of(frames,
                            [](const InterpretedFrame& frame) { return !frame.code && !frame.is_entry; }))
      return place_marker_alone(stack);
    std::vector<uint64_t> anchors;  // of each run, outermost first
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (frame->is_entry || anchors.empty()) anchors.push_back(frame->is_entry ? frame->anchor : 0);
    }
    const bool has_root = frames.back().is_entry;
    const std::vector<size_t> positions =
        anchors.back() != 0 ? find_by_anchors(anchors) : find_by_order(anchors.size(), has_root);
    if (!has_root && frames.back().code) add_missing(positions[0], Unread::elsewhere);
    // Loops further out are suspended, as the parent of a greenlet is. Only anchors can show that.
    if (anchors[0] != 0)
      next_loop_ = static_cast<size_t>(std::ranges::lower_bound(loops_, positions[0]) - loops_.begin());
    size_t run = 0;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (frame->is_entry && frame != frames.rbegin()) ++run;
      if (has_root) mark_loops_before(positions[run]);
      add(*frame, positions[run]);
    }
    // The innermost loop may be on its way in or out. One that keeps an anchor calls nothing meanwhile.
    if (has_root && !loops_.empty()) mark_loops_before(anchors.back() != 0 ? native_.size() : loops_.back());
    std::ranges::copy(interpreter_.find_stand_ins(native_), std::back_inserter(placement_.stand_ins));
  }

 private:
  void place_marker_alone(const InterpretedStack& stack) {
    const bool may_lack_frames = !stack.frames.empty() || (!stack.was_walked && !interpreter_.knows_loops());
    const size_t position = !loops_.empty() ? loops_.back() : may_lack_frames ? after_own_frames() : 0;
    const Unread cause = stack.was_walked ? Unread::half_built : Unread::too_early;
    if (position != 0) add_missing(position, stack.frames.empty() ? cause : stack.frames.back().cause);
  }

  // A loop without a run belongs to another state of the thread, as of a greenlet or a sub-interpreter.
  void mark_loops_before(size_t position) {
    for (; next_loop_ < loops_.size() && loops_[next_loop_] <= position; ++next_loop_) {
      if (loops_[next_loop_] != position) add_missing(loops_[next_loop_], Unread::elsewhere);
    }
  }

  void add(const InterpretedFrame& frame, size_t position) {
    if (frame.cause != Unread::none) return add_missing(position, frame.cause);
    if (!frame.code || frame.code->is_hidden) return;
    const std::optional<uint32_t> line = frame.code->line_at(frame.instruction);
    // Generated code stores its instruction only when something may ask for it.
    if (!line && position >= after_generated_code_) return add_missing(position, Unread::half_built);
    placement_.frames.push_back({position, frame.code, line.value_or(0), interpreter_.module()});
  }

  void add_missing(size_t position, Unread cause) {
    placement_.unread = cause;
    if (!std::exchange(has_marked_, true) || placement_.frames.back().code)
      placement_.frames.push_back({position});
  }

  // A run whose native frame was not unwound stays with the one outside it.
  std::vector<size_t> find_by_anchors(const std::vector<uint64_t>& anchors) const {
    constexpr int kMostVainSearches = 8;
    const std::vector<unwinding::WalkCheckpoint>& checkpoints = calls_.checkpoints;
    const uint64_t highest = std::ranges::max_element(checkpoints, {}, &unwinding::WalkCheckpoint::sp)->sp;
    std::vector<size_t> positions;
    size_t position = 0;
    int vain_searches = 0;
    for (const uint64_t anchor : anchors) {
      if (anchor != 0 && anchor < highest && vain_searches < kMostVainSearches) {
        size_t index = std::max<size_t>(position, 1);
        while (index < native_.size() &&
               (anchor < checkpoints[index].sp || anchor >= checkpoints[index - 1].sp ||
                !interpreter_.file().holds(native_[index])))
          ++index;
        if (index < native_.size()) position = index + 1;
        if (index >= native_.size()) ++vain_searches;
      }
      positions.push_back(position);
    }
    // A run that was cut before its entry is that of the next loop out.
    if (anchors[0] == 0) {
      const auto next = std::ranges::lower_bound(loops_, positions[1]);
      if (next != loops_.begin()) positions[0] = *(next - 1);
    }
    return positions;
  }

  // Around the innermost call, the runtime and the machine may be one run apart. So runs and loops are paired
  // from the root where both reach it, and else from the leaf.
  std::vector<size_t> find_by_order(size_t runs, bool has_root) const {
    const bool is_whole = calls_.truncation == unwinding::Truncation::none;
    const bool from_root = is_whole && (has_root ? loops_.size() <= runs + 1 : loops_.size() < runs);
    const auto before_gap =
        static_cast<size_t>(std::ranges::upper_bound(loops_, calls_.beyond_gap) - loops_.begin());
    std::vector<size_t> positions;
    for (size_t run = 0; run < runs; ++run) {
      if (const size_t inside = runs - run; !from_root && inside <= loops_.size() - before_gap) {
        positions.push_back(loops_[loops_.size() - inside]);
      } else if (run < (from_root ? loops_.size() : before_gap)) {
        positions.push_back(loops_[run]);
      } else {
        // Its loop has yet to be entered, or is among the native frames that are missing.
        positions.push_back(from_root ? after_own_frames() : calls_.beyond_gap);
      }
    }
    return positions;
  }

  template <class Condition>
  size_t after_last(Condition condition) const {
    return static_cast<size_t>(native_.rend() - std::find_if(native_.rbegin(), native_.rend(), condition));
  }
  size_t after_own_frames() const {
    return after_last([this](const auto& frame) { return interpreter_.file().holds(frame); });
  }

  Interpreter& interpreter_;
  const unwinding::CallStack& calls_;
  NativeFrames native_;
  Placement& placement_;
  std::vector<size_t> loops_;  // the position just inside each
  size_t after_generated_code_ =
      after_last([](const auto& frame) { return frame.kind != unwinding::CodeKind::file; });
  size_t next_loop_ = 0;
  bool has_marked_ = false;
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
      return "the interpreter was not recognised yet, or the ring was full";
    case Unread::elsewhere:
      return "not linked to the running ones, as those of another greenlet or sub-interpreter";
    default:
      return "caught half-built";
  }
}

}  // namespace prof::interpreters
